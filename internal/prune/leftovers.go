package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/parallel"
)

// checkNoLeftovers handles the removal of a set that has no parent. It fails if objects with the set's label remain.
// It deletes none: without the record, a member cannot be told from an object that a controller has copied the label to.
func (r *run) checkNoLeftovers(ctx context.Context) error {
	kinds, err := r.cluster.Kinds(ctx)
	kinds = filter(kinds, func(kind Kind) bool { return !isDerived(kind.GroupKind) })
	found := make([][]*unstructured.Unstructured, len(kinds))
	failures := make([]error, len(kinds))
	parallel.Each(len(kinds), concurrency, func(i int) { found[i], failures[i] = r.listLabelled(withoutWarnings(ctx), kinds[i]) })
	if err := cmp.Or(err, cmp.Or(failures...)); err != nil {
		return fmt.Errorf("the set %s has no parent Secret, and it is not known whether its members are gone too: %w", r.Parent, err)
	}
	members := filter(slices.Concat(found...), func(object *unstructured.Unstructured) bool { return !isControlled(object) })
	left := filter(members, func(object *unstructured.Unstructured) bool { return !isTerminating(object) })
	if len(left) == 0 {
		// An earlier removal may not have waited for them.
		return cmp.Or(r.cluster.AwaitGone(ctx, members)...)
	}
	return fmt.Errorf("the set %s has no parent Secret, but objects with its label %s remain. Nothing was deleted. "+
		"Apply the set once more to record them and then remove it, or delete them yourself.%s",
		r.Parent, r.selector(), formatMembers("Remaining", membersOf(left)))
}

// isControlled reports whether a controller made the object, and so may have copied the label to it.
// The one that makes a Service's Endpoints sets no owner reference.
func isControlled(object *unstructured.Unstructured) bool {
	byEndpointsController := slices.ContainsFunc(object.GetManagedFields(), func(fields metav1.ManagedFieldsEntry) bool {
		return fields.Manager == "kube-controller-manager" || fields.Manager == "k3s"
	})
	return metav1.GetControllerOfNoCopy(object) != nil || kindOf(object) == endpointsKind && byEndpointsController
}

// listLabelled lists the objects of a kind that have the set's label. It looks in every namespace, or only in the parent's
// if that is all that the task may do. A kind that is forbidden or not served has no objects.
func (r *run) listLabelled(ctx context.Context, kind Kind) ([]*unstructured.Unstructured, error) {
	query := Query{Kind: kind.GroupKind, Labels: r.selector(), MetadataOnly: true}
	objects, err := r.cluster.List(ctx, query)
	if apierrors.IsForbidden(err) && kind.Namespaced {
		query.Namespace = r.Namespace
		objects, err = r.cluster.List(ctx, query)
	}
	if err != nil && !apierrors.IsForbidden(err) && !errors.Is(err, ErrNotServed) {
		return nil, fmt.Errorf("%s objects cannot be listed: %w", kind.Kind, err)
	}
	return objects, nil
}
