// Package instances updates the object references of TemplateInstances from OpenShift 3's v1 to today's API groups.
package instances

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/predict"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// groupedVersions holds the current API version of each kind that OpenShift 3 served as plain v1.
var groupedVersions = map[string]string{
	"Build":            "build.openshift.io/v1",
	"BuildConfig":      "build.openshift.io/v1",
	"DeploymentConfig": "apps.openshift.io/v1",
	"Route":            "route.openshift.io/v1",
}

// Migration migrates the TemplateInstances of one namespace, or of all if Namespace is empty.
type Migration struct {
	Client    *cluster.Client
	Namespace string
	DryRun    bool
	// Waiter, if set, waits for the instances that were migrated.
	Waiter *ready.Waiter
}

// Run migrates each instance that needs it. It stops at the first failure, and returns the changes made until then. An instance
// that is deleted meanwhile is skipped.
func (m Migration) Run(ctx context.Context) (changes apply.ChangeSet, err error) {
	resource, err := m.Client.Resolve(ctx, "template.openshift.io/v1", "TemplateInstance")
	if err != nil {
		return nil, err
	}
	all, err := query.List(ctx, m.Client, query.Selection{Resource: resource, Namespace: m.Namespace})
	if err != nil {
		return nil, err
	}
	for _, before := range all {
		after, changed, err := m.migrate(ctx, resource, before)
		if changed {
			predict.Of(m.Client).Updated(resource.GroupResource(), after)
			changes = append(changes, apply.StatusChange(resource, before, after))
		} else if err != nil && !apierrors.IsNotFound(err) {
			return changes, fmt.Errorf("Failed to migrate %s: %w", apply.Title(before), err)
		}
	}
	if m.Waiter != nil && !m.DryRun && m.Waiter.Goal.Blocks(resource) {
		changes.Await(ctx, m.Waiter.All)
	}
	return changes, changes.Err(ctx, m.DryRun)
}

// migrate patches the status of one instance. It returns the instance as last seen, and whether it was written.
func (m Migration) migrate(
	ctx context.Context, resource cluster.Resource, instance *unstructured.Unstructured,
) (*unstructured.Unstructured, bool, error) {
	write := edit.Of(m.Client, resource, instance)
	write.Done = func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
		return migrationPatch(live) == nil, nil
	}
	write.Send = func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		patch, _ := json.Marshal(migrationPatch(live)) // It was read from JSON.
		instances := m.Client.Objects(resource, live.GetNamespace())
		return instances.Patch(ctx, live.GetName(), types.JSONPatchType, patch, apply.PatchOptions(m.DryRun), "status")
	}
	return write.Run(ctx, instance)
}

// migrationPatch returns the JSON patch that updates the instance's legacy references, or nil if it has none. Each update has a
// test operation before it, so the patch fails if the entry has changed since it was read. A kind of the same name in another
// group, such as Knative's Route, is left alone.
func migrationPatch(instance *unstructured.Unstructured) (operations []map[string]any) {
	entries, _, _ := unstructured.NestedSlice(instance.Object, "status", "objects")
	for i, entry := range entries {
		fields, _ := entry.(map[string]any)
		ref, _ := fields["ref"].(map[string]any)
		kind, _ := ref["kind"].(string)
		if version, _ := ref["apiVersion"].(string); groupedVersions[kind] != "" && (version == "" || version == "v1") {
			path := fmt.Sprintf("/status/objects/%d/ref", i)
			operations = append(operations,
				map[string]any{"op": "test", "path": path, "value": ref},
				map[string]any{"op": "add", "path": path + "/apiVersion", "value": groupedVersions[kind]})
		}
	}
	return operations
}
