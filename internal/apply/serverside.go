package apply

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kubeplay/internal/base/nested"
)

// The field managers under which a client-side apply writes.
var (
	playbookManagers   = []string{FieldManager, "OpenAPI-Generator"} // The second is kubernetes.core's.
	clientSideManagers = append([]string{"kubectl-client-side-apply"}, playbookManagers...)
)

var lastAppliedPath = fieldpath.MakePathOrDie("metadata", "annotations", lastAppliedKey)

// applyOnServer sends a server-side apply. If that replaces a client-side apply, it first takes over that one's
// fields, which it could otherwise never remove (kubernetes/kubernetes#99003).
func (a *Applier) applyOnServer(ctx context.Context, it *item, how write) (*unstructured.Unstructured, error) {
	object := a.toSend(it.Wanted, it.live)
	object.SetManagedFields(nil) // The server rejects them here, and an object that was read has them.
	definition := foldStringData(object.Object)
	if it.live == nil || a.Subresource != "" || !replacesClientSide(it.live, definition) {
		return a.patch(ctx, it, types.ApplyPatchType, definition, how)
	}

	// A dry run cannot move ownership, but a three-way merge has the same effect on the content.
	previous, _ := lastApplied(it.live)
	previous = foldStringData(previous)
	annotated := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(previous)}
	setMetadata(annotated, "annotations", lastAppliedKey, "") // So that the merge removes it too.
	predicted, err := a.patchThreeWay(ctx, it, annotated.Object, withAnnotations(object), write{dryRun: true, pinned: how.pinned})
	switch {
	case apierrors.IsInvalid(err) || errors.Is(err, errMalformed):
		// The object cannot do without what the definition lacks, so this is a partial one.
		return a.patch(ctx, it, types.ApplyPatchType, definition, how)
	case err != nil || how.dryRun:
		return predicted, err
	}

	patch, err := handOver(it.live, clientSideManagers, a.Manager, func(path fieldpath.Path) ownership {
		switch {
		case path.Equals(lastAppliedPath) || hasPath(previous, path):
			return moves
		case isMetadata(path):
			return stays
		}
		// A default, or another task's field. With no owner it stays, and goes only with the field that holds it.
		return ends
	})
	if err != nil {
		return nil, err
	}
	moved := *it
	moved.live, err = a.objects(it).Patch(ctx, it.Wanted.GetName(), types.JSONPatchType, patch, PatchOptions(false))
	if err != nil {
		return nil, err
	}
	if it.Wanted.GetResourceVersion() != "" { // The dry run has checked it, and the write above has changed it.
		moved.Wanted = it.Wanted.DeepCopy()
		moved.Wanted.SetResourceVersion(moved.live.GetResourceVersion())
	}
	return a.patch(ctx, &moved, types.ApplyPatchType, definition, how)
}

// withAnnotations gives a definition a mapping of annotations, so that a merge removes single ones and not all.
func withAnnotations(definition *unstructured.Unstructured) *unstructured.Unstructured {
	definition = definition.DeepCopy()
	setMetadata(definition, "annotations", lastAppliedKey, "")
	unstructured.RemoveNestedField(definition.Object, "metadata", "annotations", lastAppliedKey)
	return definition
}

// replacesClientSide reports whether a definition is the successor of the object's last client-side apply, and not a
// second manager's addition, which must remove nothing.
//
// After a playbook's apply, it is if it sets one of the same fields. After kubectl's, it must set all of them, since a
// playbook often overrides a few fields of what was installed by hand. Labels and annotations count only if there is nothing else.
func replacesClientSide(live *unstructured.Unstructured, definition map[string]any) bool {
	if live.GetAnnotations()[lastAppliedKey] == "" {
		return false
	}
	owners := csaupgrade.FindFieldsOwners(live.GetManagedFields(), metav1.ManagedFieldsOperationUpdate, fieldpath.NewSet(lastAppliedPath))
	if len(owners) == 0 || !slices.Contains(clientSideManagers, owners[0].Manager) {
		return false
	}
	previous, _ := lastApplied(live)
	previous = foldStringData(previous)
	var content, metadata []fieldpath.Path
	applied := fieldsOf(live, func(entry metav1.ManagedFieldsEntry) bool { return slices.Contains(clientSideManagers, entry.Manager) })
	for path := range applied.Leaves().All() {
		switch {
		case !hasPath(previous, path) || nested.IsEmpty(valueAt(previous, path)):
		case isMetadata(path):
			metadata = append(metadata, path.Copy())
		default:
			content = append(content, path.Copy())
		}
	}
	if len(content) == 0 {
		content = metadata
	}
	isDefined := func(path fieldpath.Path) bool { return hasPath(definition, path) }
	if slices.Contains(playbookManagers, owners[0].Manager) {
		return slices.ContainsFunc(content, isDefined)
	}
	lacks := func(path fieldpath.Path) bool { return !isDefined(path) }
	return len(content) > 0 && !slices.ContainsFunc(slices.Concat(content, metadata), lacks)
}
