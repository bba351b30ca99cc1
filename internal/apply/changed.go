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

// record notes a write's answer.
func (a *Applier) record(it *Item, after *unstructured.Unstructured) {
	it.Before = a.Subresource.Content(it.before)
	it.After = a.Subresource.Content(after)
	it.Response = after.Object
	it.Changed = it.before == nil || it.deleted || a.differs(it, it.before, after)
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

// assumeCreated stands in for a dry run that the server cannot do, since the object's namespace or kind
// is itself only a dry run of this task.
func (a *Applier) assumeCreated(it *Item) {
	it.before = nil
	a.record(it, asNew(it.Definition))
}

// WarnOfUnreadable is for a create that met an object which cannot be read, and takes it for unchanged.
func WarnOfUnreadable(ctx context.Context, object *unstructured.Unstructured) {
	notice.WarnFirst(ctx, "%s was not found, but creating it returned a 409 Conflict error.", object.GetName())
	notice.Warn(ctx, "%s exists already and cannot be read, so it is left as it is.", Title(object))
}

func (a *Applier) differs(it *Item, before, after *unstructured.Unstructured) bool {
	writable := quirks.Of(it.Definition).Writable
	if !reflect.DeepEqual(writable(a.Subresource.Content(before)), writable(a.Subresource.Content(after))) {
		return true
	}
	// Without the subresource, a status is data like any other.
	if (it.Definition.Object["status"] != nil || a.Strategy == JSONPatch) && !slices.Contains(it.Resource.Subresources, "status") &&
		!reflect.DeepEqual(before.Object["status"], after.Object["status"]) {
		return true
	}
	return a.strategyFor(it) == ServerSide && !reflect.DeepEqual(a.ownedFields(before), a.ownedFields(after))
}

// Content is the part of an object that a task can be said to change: all but status and bookkeeping.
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

func (a *Applier) ownedFields(object *unstructured.Unstructured) *metav1.FieldsV1 {
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == a.Manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == string(a.Subresource) {
			return entry.FieldsV1
		}
	}
	return nil
}
