package apply

import (
	"context"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/base/notice"
)

// record fills in the item's Change from the object that a write returned.
func (a *Applier) record(it *Item, after *unstructured.Unstructured) {
	it.Before = a.Subresource.Content(it.before)
	it.After = a.Subresource.Content(after)
	it.Response = after.Object
	it.Changed = it.before == nil || it.deleted || a.differs(it, it.before, after)
	if it.Changed {
		it.written = after
	}
	if a.Subresource != Scale {
		it.Object = after
	}
	switch {
	case it.deleted:
		it.Action = RecreateAction
	case a.State == Created:
		it.Action = CreateAction
	case a.Strategy == ClientSide || a.Strategy == ServerSide:
		it.Action = ApplyAction
	case it.before == nil:
		it.Action = CreateAction
	case a.Strategy == Replace:
		it.Action = ReplaceAction
	default:
		it.Action = UpdateAction
	}
}

// recordUnchanged fills in the Change of an item that the preview found unchanged.
func (a *Applier) recordUnchanged(it *Item) {
	it.before = it.Live
	a.record(it, it.Live)
}

// assumeCreated records the definition as created, without a request. It is for a dry run that the server cannot do, as when
// the object's namespace or CRD is itself only a dry run of this task.
func (a *Applier) assumeCreated(it *Item) {
	it.before = nil
	a.record(it, withoutServerFields(it.Definition))
}

// WarnOfUnreadable warns that a create found the object to exist, and that it counts as unchanged since it cannot be read.
func WarnOfUnreadable(ctx context.Context, object *unstructured.Unstructured) {
	notice.WarnFirst(ctx, "%s was not found, but creating it returned a 409 Conflict error.", object.GetName())
	notice.Warn(ctx, "%s exists already and cannot be read, so it is left as it is.", Title(object))
}

// differs reports whether two versions of the object differ in a way that counts as a change by this task: in content, in a
// status that the task writes, or in the fields that its server-side apply owns.
func (a *Applier) differs(it *Item, before, after *unstructured.Unstructured) bool {
	writable := quirks.Of(it.Definition).Writable
	if !reflect.DeepEqual(writable(a.Subresource.Content(before)), writable(a.Subresource.Content(after))) {
		return true
	}
	// For a kind without the subresource, a status is data like any other.
	mayWriteStatus := it.Definition.Object["status"] != nil || a.Strategy == JSONPatch
	statusIsData := !slices.Contains(it.Resource.Subresources, "status")
	if mayWriteStatus && statusIsData && !reflect.DeepEqual(before.Object["status"], after.Object["status"]) {
		return true
	}
	return a.strategyFor(it) == ServerSide && !reflect.DeepEqual(a.ownedFields(before), a.ownedFields(after))
}

// Content returns the part of an object that counts for a change: all but status, resourceVersion, generation and managedFields.
// It shares its values with the object, and is nil for a nil object.
func Content(object *unstructured.Unstructured) map[string]any {
	if object == nil {
		return nil
	}
	content := maps.Clone(object.Object)
	delete(content, "status")
	if metadata, ok := content["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		for _, field := range []string{"resourceVersion", "generation", "managedFields"} {
			delete(metadata, field)
		}
		content["metadata"] = metadata
	}
	return content
}

// ownedFields returns the fields of the object that the task's server-side apply owns, or nil.
func (a *Applier) ownedFields(object *unstructured.Unstructured) *metav1.FieldsV1 {
	for _, entry := range object.GetManagedFields() {
		isOwnApply := entry.Manager == a.Manager && entry.Operation == metav1.ManagedFieldsOperationApply
		if isOwnApply && entry.Subresource == string(a.Subresource) {
			return entry.FieldsV1
		}
	}
	return nil
}
