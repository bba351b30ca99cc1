package apply

import (
	"context"
	"time"

	"kubeplay/internal/ready"
)

// waitsLast reports whether the task waits once after all its writes, even if it writes in order. It does so for an explicit
// goal.
func (a *Applier) waitsLast() bool { return a.Waiter != nil && a.Waiter.Goal.Explicit() }

// awaitAll waits, under one deadline, for those of the items that were handled and can be waited for.
func (a *Applier) awaitAll(ctx context.Context, items []*Item) {
	if a.Waiter == nil || a.DryRun {
		return
	}
	waiter := *a.Waiter
	if a.State == Absent {
		waiter.Goal = ready.Goal{Absent: true}
	}
	var awaited ChangeSet
	for _, it := range items {
		if it.needsWait(waiter.Goal) {
			awaited = append(awaited, &it.Change)
		}
	}
	if len(awaited) > 0 {
		awaited.Await(ctx, waiter.All)
	}
}

// needsWait reports whether there is anything to wait for. For an object that was written it also sets WaitDuration to zero,
// so that the result shows a wait even if there is nothing to do.
func (it *Item) needsWait(goal ready.Goal) bool {
	switch {
	case it.Action == NoAction || it.Err != nil:
		return false
	case it.Action == SkipAction: // The object was not found, and an explicit goal must be met all the same.
		return goal.Explicit()
	}
	it.WaitDuration = new(time.Duration)
	exists := it.After != nil || it.Before != nil
	if goal.Absent && !it.IsReadable() { // It has no finalizers, and nothing to watch.
		return false
	}
	return exists && (it.Object.GetName() != "" || goal.Explicit()) && goal.Blocks(it.Resource)
}

// liveTarget returns the live object as the target of a wait.
func (it *Item) liveTarget() ready.Target {
	return ready.Target{Resource: it.Resource, Namespace: it.Live.GetNamespace(), Name: it.Live.GetName(), Known: it.Live}
}
