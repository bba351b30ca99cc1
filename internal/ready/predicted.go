package ready

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/predict"
	"kubeplay/internal/query"
)

// This file holds how a wait ends in a --check run, in which the earlier tasks have changed nothing for real.

// isAssumedMet reports whether an object is only predicted to be as it is, so that no wait can see it become ready.
func (w Waiter) isAssumedMet(s query.Selection, object *unstructured.Unstructured) bool {
	return object != nil && !w.Goal.Absent &&
		predict.Of(w.Client).Changes(s.Resource.GroupResource(), object.GetNamespace(), object.GetName())
}

// selectedIfUnknown ends a wait at once if its outcome depends on what controllers would make of a predicted change.
// It returns the objects that match now, and whether it ended the wait.
func (w Waiter) selectedIfUnknown(ctx context.Context, s query.Selection) (objects []*unstructured.Unstructured, ended bool) {
	if !predict.Of(w.Client).MayAffect(s.Resource.GroupResource(), s.Namespace) {
		return nil, false
	}
	objects, _, err := w.snapshot(ctx, s)
	if err != nil {
		return nil, false
	}
	isUnmet := func(object *unstructured.Unstructured) bool {
		return !w.isAssumedMet(s, object) && w.Goal.Evaluate(object).Phase != Met
	}
	if slices.ContainsFunc(objects, isUnmet) || !w.Goal.Absent && len(objects) < w.minMatches() {
		notice.Unknown(ctx, "The wait for %s depends on how the cluster responds to earlier changes.", describeSelection(s))
	}
	return objects, true
}

// isOnlyPredicted reports whether no real event can change what a selection matches, so that one read settles its wait.
func (w Waiter) isOnlyPredicted(s query.Selection) bool {
	overlay := predict.Of(w.Client)
	resource := s.Resource.GroupResource()
	return overlay.Creates(resource, s.Namespace, s.Name) || overlay.Changes(resource, s.Namespace, s.Name)
}
