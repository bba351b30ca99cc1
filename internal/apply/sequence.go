package apply

import (
	"context"
	"slices"
	"time"

	"kubeplay/internal/base/parallel"
)

// previewMaxAge is the longest wait that a preview outlasts. A longer one gives the cluster time to change.
const previewMaxAge = 100 * time.Millisecond

// runInOrder writes one object at a time, and stops at a failure unless the task continues on errors. It waits for each
// object before it writes the next, except for the waits that must come last. For trustPreview, see Batch.TrustPreview.
func (a *Applier) runInOrder(ctx context.Context, items []*Item, trustPreview bool) {
	previewIsStale := false
	var awaitedLast []*Item
	for _, it := range items {
		if previewIsStale {
			it.discardPreview()
		}
		a.handle(ctx, it)
		// A later object may block a Namespace's deletion, as an APIService does that is served from it.
		if a.waitsLast() || a.State == Absent && it.IsNamespace() {
			awaitedLast = append(awaitedLast, it)
		} else {
			a.awaitAll(ctx, []*Item{it})
		}
		if a.stopsAt(it) || ctx.Err() != nil {
			return
		}
		waitedLong := it.WaitDuration != nil && *it.WaitDuration > previewMaxAge
		if it.deleted || waitedLong && !trustPreview {
			previewIsStale = true
		}
	}
	a.awaitAll(ctx, awaitedLast)
}

// dryRunAll finds out concurrently which objects need no write. If an object's dry run fails, its write reports the error.
func (a *Applier) dryRunAll(ctx context.Context, items []*Item) {
	firsts, _ := splitRepeats(items)
	firsts = slices.DeleteFunc(firsts, func(it *Item) bool { return !it.Resolved || a.checkSubresource(it) != nil })
	// A server that does not respond must cost one timeout, not one for each object.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	parallel.Each(len(firsts), concurrency, func(i int) {
		if ctx.Err() != nil {
			return
		}
		if err := a.dryRun(ctx, firsts[i]); err != nil && !isStatusError(err) {
			cancel()
		}
	})
}

// dryRun reads the object, and sets the item's Unchanged if its update changes nothing.
// That takes a dry run, unless it can be told locally.
func (a *Applier) dryRun(ctx context.Context, it *Item) error {
	if err := a.read(ctx, it); err != nil {
		return err
	}
	updates := a.State != Absent && a.State != Created && it.Live != nil && it.Live.GetDeletionTimestamp() == nil
	if !updates || !supportsDryRun(it.Resource) {
		return nil
	}
	after, err := a.update(ctx, it, writeOptions{dryRun: true, skipNoOp: true})
	if err != nil {
		return err
	}
	it.Unchanged = !a.differs(it, it.Live, after)
	return nil
}

// splitRepeats separates the first definition of each object from any later ones, which must see the first one's write.
func splitRepeats(items []*Item) (firsts, repeats []*Item) {
	type identity struct{ group, kind, namespace, name string }
	seen := map[identity]bool{}
	for _, it := range items {
		kind := it.Definition.GroupVersionKind()
		key := identity{kind.Group, kind.Kind, it.Definition.GetNamespace(), it.Definition.GetName()}
		if seen[key] && key.name != "" {
			repeats = append(repeats, it)
		} else {
			firsts = append(firsts, it)
		}
		seen[key] = true
	}
	return firsts, repeats
}
