package apply

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Batch is Applier.Run in separate steps, for a caller that has to act between the preview and the writes.
// Call Preview any number of times, then CreateNamespace if it is needed, and then Run once.
type Batch struct {
	// TrustPreview makes Run rely on the preview even after a long wait, so that an object which was found unchanged is not
	// written. By default Run reads the remaining objects again after such a wait.
	TrustPreview bool

	applier *Applier
	// items are in the order of their writes, and changes in the order given. Both are nil until prepare is called.
	items   []*Item
	changes ChangeSet
}

// NewBatch returns a batch of the objects, and sends no request. An Applier runs one batch at a time.
func (a *Applier) NewBatch(objects []*unstructured.Unstructured, hooks Hooks) *Batch {
	a.definitions = objects
	a.hooks = hooks
	return &Batch{applier: a}
}

// Items returns the objects in the order of their writes. It is nil before the first step.
func (b *Batch) Items() []*Item { return b.items }

// Changes returns what has been done to each object so far, in the order given. It is nil before the first step.
func (b *Batch) Changes() ChangeSet { return b.changes }

// Preview reads each object afresh, and finds out whether it needs a write.
// The results are in each item's Live and Unchanged. An error is left for Run to meet and report.
func (b *Batch) Preview(ctx context.Context) {
	for _, it := range b.items {
		it.discardPreview()
	}
	b.prepare(ctx, slices.Clone)
	b.applier.dryRunAll(ctx, b.items)
	for _, it := range b.items {
		it.previewed = it.Live
	}
}

// CreateNamespace writes the Namespace or Project of this name ahead of its turn, if the batch defines it and the
// preview did not find it. Run does not write it again. A failure is recorded in Changes.
func (b *Batch) CreateNamespace(ctx context.Context, name string) {
	for _, it := range b.items {
		if it.IsNamespace() && it.Definition.GetName() == name && it.Live == nil {
			b.applier.handle(ctx, it)
			return
		}
	}
}

// Run writes the objects and waits for them. Each outcome is recorded in Changes.
func (b *Batch) Run(ctx context.Context) {
	a := b.applier
	b.prepare(ctx, a.handledFirst)
	if a.Parallel {
		a.runInStages(ctx, b.items)
	} else {
		a.runInOrder(ctx, b.items, b.TrustPreview)
	}
	a.checkNothingDiscarded(ctx, b.items)
	if a.Atomic {
		a.checkStillApplied(ctx, b.items)
	}
	a.awaitCRDs(ctx, b.items)
}

// LacksProject reports whether a request in a namespace was forbidden only because the batch's own OpenShift Project
// of that name does not exist yet. It may be called before the first step.
func (b *Batch) LacksProject(ctx context.Context, namespace string, err error) bool {
	return b.applier.lacksProject(ctx, namespace, err)
}

// prepare copies the definitions, resolves their kinds and orders the writes. Only its first call does anything.
// readNext chooses the items that the caller is about to read, so that those reads may overlap with discovery.
func (b *Batch) prepare(ctx context.Context, readNext func([]*Item) []*Item) {
	if b.changes != nil {
		return
	}
	a := b.applier
	b.items = make([]*Item, len(a.definitions))
	b.changes = make(ChangeSet, len(a.definitions))
	for i, object := range a.definitions {
		definition := object.DeepCopy()
		b.items[i] = &Item{Change: Change{Object: definition}, Definition: definition}
		b.changes[i] = &b.items[i].Change
	}
	a.kindDeadline = sync.OnceValue(func() time.Time { return time.Now().Add(*a.KindTimeout) })
	a.resolveAndRead(ctx, b.items, readNext(b.items))
	if a.State != Absent {
		b.items = prerequisitesFirst(b.items)
	}
}
