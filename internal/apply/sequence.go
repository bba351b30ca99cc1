package apply

import (
	"context"
	"slices"
	"time"

	"kubeplay/internal/base/parallel"
)

// A wait longer than this gave the cluster time to change, so earlier previews no longer count.
const dryRunLife = 100 * time.Millisecond

// runInOrder writes one object at a time. Only reads and dry runs overlap.
func (a *Applier) runInOrder(ctx context.Context, items []*item) {
	dryRunsHold := true
	var awaitedLast []*item
	for _, it := range items {
		if !dryRunsHold {
			it.read = false
			it.unchanged = false
		}
		a.handle(ctx, it)
		// A later object may hold a Namespace up, as an APIService does that is served from it.
		if a.waitsLast() || a.State == Absent && it.isNamespace() {
			awaitedLast = append(awaitedLast, it)
		} else {
			a.awaitAll(ctx, []*item{it})
		}
		if a.stopsAt(it) || ctx.Err() != nil {
			return
		}
		if it.deleted || it.WaitDuration != nil && *it.WaitDuration > dryRunLife && !a.set.writesNothing() {
			dryRunsHold = false
		}
	}
	a.awaitAll(ctx, awaitedLast)
}

// dryRunAll finds out, side by side, which objects need no write. A preview that fails is left to the write.
func (a *Applier) dryRunAll(ctx context.Context, items []*item) {
	firsts, _ := splitRepeats(items)
	firsts = slices.DeleteFunc(firsts, func(it *item) bool { return !it.resolved || a.checkSubresource(it) != nil })
	// A server that does not answer must cost one timeout, not one for each object.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	parallel.Each(len(firsts), concurrency, func(i int) {
		if ctx.Err() != nil {
			return
		}
		if err := a.dryRun(ctx, firsts[i]); err != nil && !refused(err) {
			cancel()
		}
	})
}

func (a *Applier) dryRun(ctx context.Context, it *item) error {
	if err := a.read(ctx, it); err != nil {
		return err
	}
	if a.State == Absent || a.State == Created || it.live == nil || it.live.GetDeletionTimestamp() != nil || !heedsDryRun(it.Resource) {
		return nil
	}
	after, err := a.update(ctx, it, write{dryRun: true})
	if err != nil {
		return err
	}
	it.unchanged = !a.differs(it, it.live, after)
	return nil
}

// splitRepeats separates each object's first mention from its later ones, which must see the first one's write.
func splitRepeats(items []*item) (firsts, repeats []*item) {
	type identity struct{ group, kind, namespace, name string }
	seen := map[identity]bool{}
	for _, it := range items {
		kind := it.Wanted.GroupVersionKind()
		key := identity{kind.Group, kind.Kind, it.Wanted.GetNamespace(), it.Wanted.GetName()}
		if seen[key] && key.name != "" {
			repeats = append(repeats, it)
		} else {
			firsts = append(firsts, it)
		}
		seen[key] = true
	}
	return firsts, repeats
}
