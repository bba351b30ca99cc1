package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/base/nested"
)

const exportedRemedy = "The definition was exported from another object of this name, and differs from the live one. " +
	"To write it all the same, remove its metadata.uid and metadata.resourceVersion."

// errStaleRead marks a conflict that can be retried. The object has changed since the task read it, and no precondition
// of the definition has failed.
var errStaleRead = errors.New("the object has changed since it was read")

// isExported reports whether a definition was saved from a server, as by `kubectl get -o yaml`. A UID alone is a precondition.
func isExported(definition *unstructured.Unstructured) bool {
	hasTime := nested.Text(definition.Object, "metadata", "creationTimestamp") != ""
	return definition.GetUID() != "" && (definition.GetResourceVersion() != "" || hasTime)
}

// withoutServerFields returns the definition without the metadata that describes only the object that it was exported from.
// It returns its argument if there is nothing to remove. The server rejects a resourceVersion in a create, so kubectl leaves
// that out too.
func withoutServerFields(definition *unstructured.Unstructured) *unstructured.Unstructured {
	if definition.GetResourceVersion() == "" && !isExported(definition) {
		return definition
	}
	fresh := definition.DeepCopy()
	fresh.SetResourceVersion("")
	if !isExported(definition) {
		return fresh
	}
	serverFields := []string{
		"uid", "creationTimestamp", "generation", "managedFields", "selfLink", "deletionTimestamp", "deletionGracePeriodSeconds",
	}
	for _, field := range serverFields {
		unstructured.RemoveNestedField(fresh.Object, "metadata", field)
	}
	for _, key := range controllerAnnotations {
		unstructured.RemoveNestedField(fresh.Object, "metadata", "annotations", key)
	}
	if nested.IsEmpty(nested.Value(fresh.Object, "metadata", "annotations")) {
		unstructured.RemoveNestedField(fresh.Object, "metadata", "annotations")
	}
	return fresh
}

// checkOwners rejects the create of an export whose owners are all gone, since the garbage collector would delete it at once.
// A restored owner has a new UID, and so counts as gone (velero-io/velero#7862).
func (a *Applier) checkOwners(ctx context.Context, definition *unstructured.Unstructured) error {
	owners := definition.GetOwnerReferences()
	mayExist := func(owner metav1.OwnerReference) bool { return !a.isGone(ctx, owner, definition.GetNamespace()) }
	if !isExported(definition) || len(owners) == 0 || slices.ContainsFunc(owners, mayExist) {
		return nil
	}
	return fmt.Errorf("its owner, the %s %s with the UID %s, does not exist, so the garbage collector would delete it at once. "+
		"Remove its metadata.ownerReferences, or leave the object for its owner to create", owners[0].Kind, owners[0].Name, owners[0].UID)
}

// isGone reports whether a read proves that an owner does not exist.
func (a *Applier) isGone(ctx context.Context, owner metav1.OwnerReference, namespace string) bool {
	resource, err := a.Client.Resolve(ctx, owner.APIVersion, owner.Kind)
	if err != nil || resource.Namespaced && namespace == "" {
		return false
	}
	live, err := quirks.Get(ctx, a.Client, quirks.Target{Resource: resource, Namespace: namespace, Name: owner.Name})
	return err == nil && (live == nil || live.GetUID() != owner.UID)
}

// isExportOfAnother reports whether the definition was exported from an object other than the live one.
func (it *Item) isExportOfAnother() bool {
	return it.Live != nil && isExported(it.Definition) && it.Definition.GetUID() != it.Live.GetUID()
}

// matchesExport reports whether the definition is an export of another object, and the live one already matches it. That is
// so on the run after the export was restored. Any other write keeps the export's preconditions, since the task may mean
// only the object that it had read.
func (a *Applier) matchesExport(ctx context.Context, it *Item) (bool, error) {
	if a.Subresource != "" || !it.isExportOfAnother() {
		return false, nil
	}
	trial := *it
	trial.Definition = withoutServerFields(it.Definition)
	after, err := a.update(ctx, &trial, writeOptions{dryRun: true, precondition: true})
	switch {
	case apierrors.IsConflict(err) && !isOwnershipConflict(err):
		return false, fmt.Errorf("%w: %w", errStaleRead, err)
	case err != nil && !isStatusError(err):
		return false, err
	}
	return err == nil && !a.differs(&trial, it.Live, after), nil
}
