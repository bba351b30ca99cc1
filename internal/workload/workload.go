// Package workload scales, restarts and pauses workloads, and rolls them back to an earlier revision.
//
// Each write has a resourceVersion precondition, so it is made at most once, and only to the state that was checked.
package workload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/predict"
	"kubeplay/internal/query"
)

// Editor changes the objects of one kind.
type Editor struct {
	Client   *cluster.Client
	Resource cluster.Resource
	DryRun   bool
}

// checkScope rejects a selection that matches every object of a namespaced kind in the cluster. verb is for the message.
func (e Editor) checkScope(verb string, s query.Selection) error {
	if e.Resource.Namespaced && s.Namespace+s.Name+s.Labels+s.Fields == "" {
		return fmt.Errorf("This would %s every %s in the cluster: set name, namespace or label_selectors", verb, e.Resource.Kind)
	}
	return nil
}

var errNoNamespace = errors.New("name needs namespace to be set too")

// list returns the selected objects of the Editor's kind. A name with no namespace is errNoNamespace.
func (e Editor) list(ctx context.Context, s query.Selection) ([]*unstructured.Unstructured, error) {
	s.Resource = e.Resource
	if e.Resource.Namespaced && s.Namespace == "" && s.Name != "" {
		return nil, errNoNamespace
	}
	return query.List(ctx, e.Client, s)
}

// change returns the Change that records the patch of one object. It wraps err in a message with the task's verb.
func (e Editor) change(verb string, before, after *unstructured.Unstructured, changed bool, err error) *apply.Change {
	if err != nil {
		err = apply.Failure(verb, apply.Title(before), err, "")
	}
	return &apply.Change{
		Resource: e.Resource, Object: after, Action: apply.PatchAction, Changed: changed, Err: err,
		Before: apply.Content(before), After: apply.Content(after),
	}
}

// patch sends body, encoded as JSON, as a patch of the object or its subresource. In a --check run, later tasks see a patch
// of the object itself.
func (e Editor) patch(
	ctx context.Context, object *unstructured.Unstructured, patchType types.PatchType, body any, subresource ...string,
) (*unstructured.Unstructured, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encoding the patch: %w", err)
	}
	objects := e.Client.Objects(e.Resource, object.GetNamespace())
	patched, err := objects.Patch(ctx, object.GetName(), patchType, data, apply.PatchOptions(e.DryRun), subresource...)
	if err == nil && len(subresource) == 0 {
		predict.Of(e.Client).Updated(e.Resource.GroupResource(), patched)
	}
	return patched, err
}

// reread reads an object again. It fails if another object has taken its name.
func (e Editor) reread(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := e.Client.Objects(e.Resource, object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
	if err == nil && live.GetUID() != object.GetUID() {
		return nil, errors.New("it was deleted and recreated during the task")
	}
	return live, err
}

// edit starts an Edit of an object, for the caller to add Done and Send.
func (e Editor) edit(object *unstructured.Unstructured) edit.Edit[*unstructured.Unstructured] {
	return edit.Edit[*unstructured.Unstructured]{
		Client: e.Client,
		Read:   func(ctx context.Context) (*unstructured.Unstructured, error) { return e.reread(ctx, object) },
	}
}
