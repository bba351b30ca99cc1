// Package workload scales, restarts and pauses workloads, and rolls them back to an earlier revision.
//
// Each write is pinned to the resourceVersion that was read, so it is made at most once and on what was judged.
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
	"kubeplay/internal/query"
)

// Editor changes the objects of one kind.
type Editor struct {
	Client   *cluster.Client
	Resource cluster.Resource
	DryRun   bool
}

// checkScope refuses a selection that is the whole cluster's, and names the task's verb then.
func (e Editor) checkScope(verb string, s query.Selection) error {
	if e.Resource.Namespaced && s.Namespace+s.Name+s.Labels+s.Fields == "" {
		return fmt.Errorf("This would %s every %s in the cluster: set name, namespace or label_selectors", verb, e.Resource.Kind)
	}
	return nil
}

var errNoNamespace = errors.New("name needs namespace beside it")

func (e Editor) list(ctx context.Context, s query.Selection) ([]*unstructured.Unstructured, error) {
	s.Resource = e.Resource
	if e.Resource.Namespaced && s.Namespace == "" && s.Name != "" {
		return nil, errNoNamespace
	}
	return query.List(ctx, e.Client, s)
}

// change is the patch of one object, whose error names the task's verb.
func (e Editor) change(verb string, before, after *unstructured.Unstructured, changed bool, err error) *apply.Change {
	if err != nil {
		err = apply.Failure(verb, apply.Title(before), err, "")
	}
	return &apply.Change{
		Resource: e.Resource, Object: after, Action: apply.PatchAction, Changed: changed, Err: err,
		Before: apply.Content(before), After: apply.Content(after),
	}
}

func (e Editor) patch(ctx context.Context, object *unstructured.Unstructured, patchType types.PatchType, body any, subresource ...string) (*unstructured.Unstructured, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encoding the patch: %w", err)
	}
	return e.Client.Objects(e.Resource, object.GetNamespace()).Patch(ctx, object.GetName(), patchType, data, apply.PatchOptions(e.DryRun), subresource...)
}

func (e Editor) reread(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := e.Client.Objects(e.Resource, object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
	if err == nil && live.GetUID() != object.GetUID() {
		return nil, errors.New("it was deleted and made anew during the task")
	}
	return live, err
}

// edit starts an Edit of an object, for the caller to add Done and Send.
func (e Editor) edit(object *unstructured.Unstructured) edit.Edit[*unstructured.Unstructured] {
	return edit.Edit[*unstructured.Unstructured]{
		Client: e.Client, Read: func(ctx context.Context) (*unstructured.Unstructured, error) { return e.reread(ctx, object) },
	}
}
