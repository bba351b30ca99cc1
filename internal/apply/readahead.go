package apply

import (
	"context"
	"slices"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
)

// readAhead is the read of one object that is sent together with the discovery of its kind, on the guess that the kind is what it
// was for an earlier task. It counts only if discovery confirms the guess.
type readAhead struct {
	item *Item
	// guess is a copy of the item with the guessed resource. The read sets its Live.
	guess *Item
}

// resolveAndRead resolves the kinds of all items. If that takes a request, it reads some of the items in first meanwhile, so that
// discovery costs no round trip of its own. It leaves alone an item whose read has failed, which is then read again in its turn.
func (a *Applier) resolveAndRead(ctx context.Context, items, first []*Item) {
	reads := a.planReadsAhead(first)
	readCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	parallel.All(func() {
		parallel.Each(len(reads), len(reads), func(i int) { _ = a.read(readCtx, reads[i].guess) })
	}, func() {
		a.resolveAll(ctx, items)
		if slices.ContainsFunc(items, func(it *Item) bool { return it.discoveryErr != nil }) {
			cancel()
		}
	})
	// A later definition of the same object must see the write of the first.
	_, repeats := splitRepeats(items)
	for _, read := range reads {
		it := read.item
		if it.Resolved && it.Resource.Equal(read.guess.Resource) && !slices.Contains(repeats, it) {
			it.Live = read.guess.Live
			it.unreadable = read.guess.unreadable
			it.liveIsCurrent = read.guess.liveIsCurrent
		}
	}
}

// planReadsAhead returns the reads for as many items as fit in one round trip. It returns none if all of them are of built-in kinds,
// whose discovery is cached.
func (a *Applier) planReadsAhead(items []*Item) (reads []readAhead) {
	// This leaves room for discovery among the requests in flight.
	const limit = concurrency * 3 / 4
	if !slices.ContainsFunc(items, a.wasCustomKind) {
		return nil
	}
	for _, it := range items {
		resource, known := a.Client.LastResolved(it.Definition.GetAPIVersion(), it.Definition.GetKind())
		if !known || len(reads) == limit {
			continue
		}
		definition := it.Definition.DeepCopy()
		guess := &Item{Change: Change{Object: definition}, Definition: definition}
		a.normalise(guess, resource)
		if a.checkSubresource(guess) == nil {
			reads = append(reads, readAhead{item: it, guess: guess})
		}
	}
	return reads
}

// wasCustomKind reports whether an earlier task has found the item's kind to be a custom one.
func (a *Applier) wasCustomKind(it *Item) bool {
	resource, known := a.Client.LastResolved(it.Definition.GetAPIVersion(), it.Definition.GetKind())
	return known && !cluster.IsBuiltIn(resource.Group)
}

// handledFirst returns the items that Run reads before it has written any other, if there is no preview.
func (a *Applier) handledFirst(items []*Item) []*Item {
	if len(items) <= 1 {
		return items
	}
	stage := stageOf(items[0].Definition.GetKind())
	if a.Parallel && !slices.ContainsFunc(items, func(it *Item) bool { return stageOf(it.Definition.GetKind()) != stage }) {
		return items
	}
	return nil
}
