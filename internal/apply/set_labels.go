package apply

import (
	"context"
	"encoding/json"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/prune"
)

func (it *item) isLabelled() bool { return it.isTracked() && prune.HasLabel(it.member().GroupKind) }

// label marks a definition as a member's, so that the object is never there without the label.
func (s *setRun) label(it *item) {
	if s != nil && it.isLabelled() {
		setMetadata(it.Wanted, "labels", prune.PartOfLabel, s.ID())
	}
}

// unlabelled is for the last-applied annotation, where the label would show as a removal in every `kubectl diff`.
func (s *setRun) unlabelled(wanted *unstructured.Unstructured) *unstructured.Unstructured {
	if s == nil {
		return wanted
	}
	wanted = wanted.DeepCopy()
	unstructured.RemoveNestedField(wanted.Object, "metadata", "labels", prune.PartOfLabel)
	if nested.IsEmpty(nested.Value(wanted.Object, "metadata", "labels")) {
		unstructured.RemoveNestedField(wanted.Object, "metadata", "labels")
	}
	return wanted
}

// defaultLabels returns the labels that the server would give the object, were it not for the set's label.
// A Job or a ReplicationController that has none gets those of its pod template.
func (s *setRun) defaultLabels(definition, object *unstructured.Unstructured) map[string]string {
	kind := definition.GroupVersionKind().GroupKind()
	getsThem := kind == schema.GroupKind{Group: "batch", Kind: "Job"} || kind == schema.GroupKind{Kind: "ReplicationController"}
	if s == nil || !getsThem || len(definition.GetLabels()) != 1 {
		return nil
	}
	labels, _, _ := unstructured.NestedStringMap(object.Object, "spec", "template", "metadata", "labels")
	delete(labels, prune.PartOfLabel)
	return labels
}

// addDefaultLabels gives a member that was just created its default labels.
// That takes a second write, since they include ones that the server generates, such as controller-uid.
func (a *Applier) addDefaultLabels(ctx context.Context, it *item) error {
	defaults := a.set.defaultLabels(it.Wanted, it.Object)
	if created := it.After != nil && (it.before == nil || it.deleted); !created || len(defaults) == 0 {
		return nil
	}
	labelled := it.Object.DeepCopy()
	labels := maps.Clone(defaults)
	maps.Copy(labels, labelled.GetLabels())
	labelled.SetLabels(labels)
	if a.DryRun {
		a.record(it, labelled)
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": it.Object.GetUID(), "labels": labels}})
	if err != nil {
		return err
	}
	write := edit.Of(a.Client, it.Resource, it.Object)
	write.Done = func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
		return maps.Equal(live.GetLabels(), labels), nil
	}
	write.Send = func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return a.objects(it).Patch(ctx, it.Object.GetName(), types.MergePatchType, patch, PatchOptions(false))
	}
	labelled, _, err = write.Run(ctx, it.Object)
	if apierrors.IsNotFound(err) { // It has ended and been cleaned up already.
		return nil
	} else if err != nil {
		return Failure("label", it.Title(), err, "It was created without its pod template's labels. Give it labels of its own, which needs no patch.")
	}
	a.record(it, labelled)
	return nil
}
