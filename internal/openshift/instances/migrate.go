// Package instances points TemplateInstances at the API groups that their objects have today.
package instances

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// grouped gives the API version of each kind that OpenShift 3 served as plain v1.
var grouped = map[string]string{
	"Build":            "build.openshift.io/v1",
	"BuildConfig":      "build.openshift.io/v1",
	"DeploymentConfig": "apps.openshift.io/v1",
	"Route":            "route.openshift.io/v1",
}

// Migration covers one namespace, or all if that is empty.
type Migration struct {
	Client    *cluster.Client
	Namespace string
	DryRun    bool
	// Waiter, if set, waits for the instances that were migrated.
	Waiter *ready.Waiter
}

// Change is one migrated instance.
type Change struct{ Before, After *unstructured.Unstructured }

// Run stops at the first failure, and returns what was changed until then.
func (m Migration) Run(ctx context.Context) ([]Change, error) {
	resource, err := m.Client.Resolve(ctx, "template.openshift.io/v1", "TemplateInstance")
	if err != nil {
		return nil, err
	}
	all, err := query.List(ctx, m.Client, query.Selection{Resource: resource, Namespace: m.Namespace})
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, before := range all {
		after, changed, err := m.migrate(ctx, resource, before)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return changes, fmt.Errorf("Failed to migrate TemplateInstance %s/%s: %w", before.GetNamespace(), before.GetName(), err)
		} else if changed {
			changes = append(changes, Change{before, after})
		}
	}
	return changes, m.await(ctx, resource, changes)
}

func (m Migration) migrate(ctx context.Context, resource cluster.Resource, instance *unstructured.Unstructured) (*unstructured.Unstructured, bool, error) {
	objects := m.Client.Objects(resource, instance.GetNamespace())
	return apply.Edit[*unstructured.Unstructured]{
		Client: m.Client,
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			return objects.Get(ctx, instance.GetName(), metav1.GetOptions{})
		},
		Done: func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
			return regroup(live) == nil, nil
		},
		Send: func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			patch, err := json.Marshal(regroup(live))
			if err != nil {
				return nil, err
			}
			return objects.Patch(ctx, live.GetName(), types.JSONPatchType, patch,
				metav1.PatchOptions{DryRun: apply.DryRunOption(m.DryRun), FieldManager: apply.FieldManager}, "status")
		},
	}.Run(ctx, instance)
}

// regroup returns a JSON patch that holds only while each entry is as it was read.
// A kind of the same name in another group, such as Knative's Route, is left alone.
func regroup(instance *unstructured.Unstructured) (operations []map[string]any) {
	entries, _, _ := unstructured.NestedSlice(instance.Object, "status", "objects")
	for i, entry := range entries {
		fields, _ := entry.(map[string]any)
		ref, _ := fields["ref"].(map[string]any)
		kind, _ := ref["kind"].(string)
		if version, _ := ref["apiVersion"].(string); grouped[kind] != "" && (version == "" || version == "v1") {
			path := fmt.Sprintf("/status/objects/%d/ref", i)
			operations = append(operations,
				map[string]any{"op": "test", "path": path, "value": ref},
				map[string]any{"op": "add", "path": path + "/apiVersion", "value": grouped[kind]})
		}
	}
	return operations
}

func (m Migration) await(ctx context.Context, resource cluster.Resource, changes []Change) error {
	if m.Waiter == nil || m.DryRun || !m.Waiter.Goal.Blocks(resource) {
		return nil
	}
	targets := make([]ready.Target, len(changes))
	for i, change := range changes {
		targets[i] = ready.Target{Resource: resource, Namespace: change.After.GetNamespace(), Name: change.After.GetName(), Known: change.After}
	}
	for i, outcome := range m.Waiter.All(ctx, targets) {
		if outcome.Err != nil {
			return outcome.Err
		}
		changes[i].After = outcome.Object
	}
	return nil
}
