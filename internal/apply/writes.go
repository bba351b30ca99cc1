package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/transport"
)

// Write is a request that changed an object, with all that is needed to take it back.
type Write struct {
	Resource cluster.Resource
	// Before and After are the whole object, with its managedFields. Before is nil for a create.
	Before, After *unstructured.Unstructured
}

// Writes returns the requests that have changed the item's object, in order. An item that failed may have some too.
func (it *Item) Writes() []Write {
	writes := slices.Clone(it.takeovers)
	if it.written != nil {
		writes = append(writes, Write{Resource: it.Resource, Before: it.beforeCRDChange(), After: it.written})
	}
	return writes
}

// BeforeTask returns the object as it was before the task's first write to any object. If the preview did not find it, that is
// the object as last read, or nil.
func (it *Item) BeforeTask() *unstructured.Unstructured { return cmp.Or(it.previewed, it.Live) }

// Unanswered reports whether the item has failed with a request that the server may have carried out all the same.
func (it *Item) Unanswered() bool { return it.unanswered && it.IsReadable() }

// isUnanswered reports whether a request that ended with this error may have been carried out all the same.
func isUnanswered(ctx context.Context, err error) bool {
	return err != nil && (transport.IsLost(err) || ctx.Err() != nil)
}

// FindUnansweredWrite reads the object of an Unanswered item, and records the write in the item if the object shows it.
// The error says that it is still unknown whether the write was carried out.
func (a *Applier) FindUnansweredWrite(ctx context.Context, it *Item) error {
	it.liveIsCurrent = false
	if err := a.read(ctx, it); err != nil || it.Live == nil {
		return err
	}
	if it.before != nil && !a.differs(it, it.before, it.Live) {
		return nil
	}
	if it.generatedName == "" {
		trial := *it
		trial.Definition = withoutServerFields(it.Definition)
		after, err := a.update(ctx, &trial, writeOptions{dryRun: true})
		if err != nil {
			return err
		}
		if a.differs(it, it.Live, after) {
			return errors.New("it has changed, but not to its definition")
		}
	}
	a.record(it, it.Live)
	return nil
}

// beforeCRDChange returns the object as it was before the task. That differs from the version that the write was based on
// if the task has changed the object's CRD first, since the server reads an object through its present schema.
func (it *Item) beforeCRDChange() *unstructured.Unstructured {
	original := it.underOldCRD
	if original == nil || it.before == nil || original.GetUID() != it.before.GetUID() {
		return it.before
	}
	if original.GetGeneration() != it.before.GetGeneration() { // Someone else has changed it in between.
		return it.before
	}
	before := &unstructured.Unstructured{Object: maps.Clone(original.Object)}
	before.Object["metadata"] = it.before.Object["metadata"]
	return before
}

// checkStillApplied fails each object that needed no write, if someone has changed it from its definition during the wait.
// Another run may have written the same definition first, and then rolled it back. The wait has then ended on the old state.
func (a *Applier) checkStillApplied(ctx context.Context, items []*Item) {
	for _, it := range items {
		foundUnchanged := it.Err == nil && !it.Changed && it.before != nil && a.State != Created
		if !foundUnchanged || it.Object.GetGeneration() == it.before.GetGeneration() {
			continue
		}
		now := *it
		now.Live = it.Object
		after, err := a.update(ctx, &now, writeOptions{dryRun: true})
		if err != nil { // That says nothing about the definition: an autoscaler may have taken a field, for one.
			continue
		}
		live := it.Object.DeepCopy()
		for _, object := range []*unstructured.Unstructured{live, after} {
			object.SetManagedFields(nil)
			unstructured.RemoveNestedField(object.Object, "spec", "replicas")
		}
		if a.differs(it, live, after) {
			it.Err = fmt.Errorf("%s no longer matches its definition: someone else changed it, or rolled it back, while the task waited",
				it.Title())
		}
	}
}
