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
)

// Editor changes the objects of one kind.
type Editor struct {
	Client   *cluster.Client
	Resource cluster.Resource
	DryRun   bool
}

func (e Editor) patch(ctx context.Context, object *unstructured.Unstructured, patchType types.PatchType, body any, subresource ...string) (*unstructured.Unstructured, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encoding the patch: %w", err)
	}
	options := metav1.PatchOptions{FieldManager: apply.FieldManager, DryRun: apply.DryRunOption(e.DryRun)}
	return e.Client.Objects(e.Resource, object.GetNamespace()).Patch(ctx, object.GetName(), patchType, data, options, subresource...)
}

func (e Editor) reread(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := e.Client.Objects(e.Resource, object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
	if err == nil && live.GetUID() != object.GetUID() {
		return nil, errors.New("it was deleted and made anew during the task")
	}
	return live, err
}

// edit starts an Edit of an object, for the caller to add Done and Send.
func (e Editor) edit(object *unstructured.Unstructured) apply.Edit[*unstructured.Unstructured] {
	return apply.Edit[*unstructured.Unstructured]{
		Client: e.Client, Read: func(ctx context.Context) (*unstructured.Unstructured, error) { return e.reread(ctx, object) },
	}
}
