// Package node cordons, taints and drains nodes.
package node

import (
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/predict"
)

// Node is one node of a cluster. With DryRun, the server checks each write and keeps none.
type Node struct {
	Client *cluster.Client
	Name   string
	DryRun bool
}

// Change is a node before and after an edit.
type Change struct{ Before, After *corev1.Node }

// Changed reports whether the edit made a difference.
func (c Change) Changed() bool {
	return c.Before != nil && !equality.Semantic.DeepEqual(c.Before.Spec, c.After.Spec)
}

// Cordon sets whether the node is unschedulable.
func (n Node) Cordon(ctx context.Context, unschedulable bool) (Change, error) {
	return n.edit(ctx, func(spec *corev1.NodeSpec) { spec.Unschedulable = unschedulable })
}

func (n Node) get(ctx context.Context) (*corev1.Node, error) {
	if n.Name == "" {
		return nil, errors.New("name is empty: name a node")
	}
	return n.Client.Typed().CoreV1().Nodes().Get(ctx, n.Name, metav1.GetOptions{})
}

// edit applies alter to the node's spec, and patches the node if that changes it. After a conflict it starts again from a new read.
func (n Node) edit(ctx context.Context, alter func(*corev1.NodeSpec)) (Change, error) {
	before, err := n.get(ctx)
	if err != nil {
		return Change{}, err
	}
	var desired *corev1.NodeSpec
	after, _, err := edit.Edit[*corev1.Node]{
		Client: n.Client, Read: n.get,
		Done: func(_ context.Context, live *corev1.Node, lost bool) (bool, error) {
			// After a lost response, live may already include this edit.
			if !lost {
				before = live
			}
			desired = live.Spec.DeepCopy()
			alter(desired)
			return equality.Semantic.DeepEqual(*desired, live.Spec), nil
		},
		Send: func(ctx context.Context, live *corev1.Node) (*corev1.Node, error) { return n.patch(ctx, live, desired) },
	}.Run(ctx, before)
	if err != nil {
		return Change{}, apply.Failure("patch", "Node "+n.Name, err, "")
	}
	change := Change{before, after}
	if change.Changed() {
		predict.Of(n.Client).Updated(corev1.Resource("nodes"), predict.FromTyped(after))
	}
	return change, nil
}

// patch writes the fields in which desired differs from the current spec.
// It has a resourceVersion precondition, since a merge patch replaces the whole list of taints.
func (n Node) patch(ctx context.Context, current *corev1.Node, desired *corev1.NodeSpec) (*corev1.Node, error) {
	spec := map[string]any{}
	if desired.Unschedulable != current.Spec.Unschedulable {
		spec["unschedulable"] = desired.Unschedulable
	}
	if !equality.Semantic.DeepEqual(desired.Taints, current.Spec.Taints) {
		spec["taints"] = desired.Taints
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": current.ResourceVersion}, "spec": spec})
	if err != nil {
		return nil, err
	}
	return n.Client.Typed().CoreV1().Nodes().Patch(ctx, n.Name, types.MergePatchType, patch, apply.PatchOptions(n.DryRun))
}
