package apply

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ready"
)

// awaitAll waits, under one deadline, for those of the items that were handled and can be waited for.
func (a *Applier) awaitAll(ctx context.Context, items []*item) {
	if a.Waiter == nil || a.DryRun {
		return
	}
	waiter := *a.Waiter
	if a.State == Absent {
		waiter.Goal = ready.Goal{Absent: true}
	}
	var waiting []*item
	var targets []ready.Target
	for _, it := range items {
		if it.Method == "" || it.Err != nil {
			continue
		}
		it.Waited = new(time.Duration)
		known := it.After
		if a.State == Absent {
			known = it.Before
		}
		if known != nil && known.GetName() != "" && waiter.Goal.Blocks(it.resource) {
			waiting, targets = append(waiting, it), append(targets, it.target(known))
		}
	}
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

func (it *item) target(known *unstructured.Unstructured) ready.Target {
	return ready.Target{Resource: it.resource, Namespace: it.Wanted.GetNamespace(), Name: known.GetName(), Known: known}
}
