package apply

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ready"
)

// waitsLast reports whether the one wait follows all the writes, even where they go in order.
func (a *Applier) waitsLast() bool { return a.Waiter != nil && a.Waiter.Goal.Explicit() }

// awaitAll waits, under one deadline, for those of the items that were handled and can be waited for.
func (a *Applier) awaitAll(ctx context.Context, items []*item) {
	if a.Waiter == nil || a.DryRun {
		return
	}
	waiter := *a.Waiter
	if a.State == Absent {
		waiter.Goal = ready.Goal{Absent: true}
	}
	waiting, targets := a.targets(waiter.Goal, items)
	if len(targets) == 0 {
		return
	}
	for i, outcome := range waiter.All(ctx, targets) {
		it := waiting[i]
		it.Waited, it.Err = &outcome.Took, outcome.Err
		if outcome.Object != nil && a.State != Absent {
			it.Answer = outcome.Object.Object
		}
	}
}

func (a *Applier) targets(goal ready.Goal, items []*item) (waiting []*item, targets []ready.Target) {
	for _, it := range items {
		if !it.Attempted || it.Err != nil {
			continue
		}
		if it.Method == "" {
			// state: patched found no object. An explicit goal must be met all the same.
			if goal.Explicit() && it.resolved {
				waiting, targets = append(waiting, it), append(targets, it.target(nil))
			} else if goal.Explicit() && !goal.Absent {
				it.Err = fmt.Errorf("%s: the server has no such kind, so there is nothing to wait for", it.Title())
			}
			continue
		}
		it.Waited = new(time.Duration)
		known := it.After
		if a.State == Absent {
			known = it.Before
		}
		if known != nil && (known.GetName() != "" || goal.Explicit()) && goal.Blocks(it.resource) {
			waiting, targets = append(waiting, it), append(targets, it.target(known))
		}
	}
	return waiting, targets
}

func (it *item) target(known *unstructured.Unstructured) ready.Target {
	return ready.Target{Resource: it.resource, Namespace: it.Wanted.GetNamespace(), Name: cmp.Or(known, it.Wanted).GetName(), Known: known}
}
