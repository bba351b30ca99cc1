package applyset

import (
	"context"
	"encoding/json"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/prune"
)

// getsSetLabel reports whether the item is a member of a kind that can carry the set's label.
func getsSetLabel(it *apply.Item) bool {
	return isMember(it) && prune.HasLabel(it.Definition.GroupVersionKind().GroupKind())
}

// AfterResolve adds the set's label to a member's definition, so that the object never exists without it.
func (s *setApplier) AfterResolve(it *apply.Item) {
	if getsSetLabel(it) {
		apply.SetLabel(it.Definition, prune.PartOfLabel, s.parent.ID())
	}
}

// EditLastApplied keeps the set's label out of the annotation, where it would show as a removal in every `kubectl diff`.
func (s *setApplier) EditLastApplied(definition *unstructured.Unstructured) {
	unstructured.RemoveNestedField(definition.Object, "metadata", "labels", prune.PartOfLabel)
	if nested.IsEmpty(nested.Value(definition.Object, "metadata", "labels")) {
		unstructured.RemoveNestedField(definition.Object, "metadata", "labels")
	}
}

// EditReplace adds a member's default labels to a replace, which would otherwise remove them.
func (s *setApplier) EditReplace(it *apply.Item, body *unstructured.Unstructured) {
	for key, value := range defaultLabels(it.Definition, body) {
		apply.SetLabel(body, key, value)
	}
}

// AfterCreate gives a new member its default labels, and returns the object if it did.
// That takes a second write, since the server generates some of them, such as controller-uid.
func (s *setApplier) AfterCreate(ctx context.Context, it *apply.Item) (*unstructured.Unstructured, error) {
	labels := defaultLabels(it.Definition, it.Object)
	if len(labels) == 0 {
		return nil, nil
	}
	maps.Copy(labels, it.Object.GetLabels())
	if s.applier.DryRun {
		predicted := it.Object.DeepCopy()
		predicted.SetLabels(labels)
		return predicted, nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": it.Object.GetUID(), "labels": labels}})
	if err != nil {
		return nil, err
	}
	objects := s.applier.Client.Objects(it.Resource, it.Definition.GetNamespace())
	relabel := edit.Of(s.applier.Client, it.Resource, it.Object)
	relabel.Done = func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
		return maps.Equal(live.GetLabels(), labels), nil
	}
	relabel.Send = func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return objects.Patch(ctx, it.Object.GetName(), types.MergePatchType, patch, apply.PatchOptions(false))
	}
	labelled, _, err := relabel.Run(ctx, it.Object)
	if apierrors.IsNotFound(err) { // The Job has finished and been cleaned up already.
		return nil, nil
	}
	if err != nil {
		const remedy = "It was created without its pod template's labels. Give it labels of its own, which needs no patch."
		return nil, apply.Failure("label", it.Title(), err, remedy)
	}
	return labelled, nil
}

// defaultLabels returns a new map of the labels that the server would give the object, were it not for the set's label.
// A Job or a ReplicationController that has no labels gets those of its pod template.
func defaultLabels(definition, object *unstructured.Unstructured) map[string]string {
	kind := definition.GroupVersionKind().GroupKind()
	inheritsLabels := kind == schema.GroupKind{Group: "batch", Kind: "Job"} || kind == schema.GroupKind{Kind: "ReplicationController"}
	hasOnlySetLabel := len(definition.GetLabels()) == 1
	if !inheritsLabels || !hasOnlySetLabel {
		return nil
	}
	labels, _, _ := unstructured.NestedStringMap(object.Object, "spec", "template", "metadata", "labels")
	delete(labels, prune.PartOfLabel)
	return labels
}
