//go:build integration

package apply_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/tests/rig/testcluster"
)

func TestSubresourceIsIdempotentForEachStrategy(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	client := direct(t)
	labels := map[string]any{"app": "web"}
	deployment := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{"name": "web", "namespace": namespace},
		"spec": map[string]any{"paused": true, "selector": map[string]any{"matchLabels": labels}, "template": map[string]any{
			"metadata": map[string]any{"labels": labels},
			"spec":     map[string]any{"containers": []any{map[string]any{"name": "main", "image": "none"}}},
		}},
	}}
	web := service(namespace, "red")
	runOne(t, &apply.Applier{Client: client, State: apply.Present}, deployment)
	runOne(t, &apply.Applier{Client: client, State: apply.Present}, web)

	for i, strategy := range []apply.Strategy{apply.Merge, apply.Replace, apply.ServerSide} {
		_ = unstructured.SetNestedField(deployment.Object, int64(i*2), "spec", "replicas")
		_ = unstructured.SetNestedSlice(web.Object, []any{map[string]any{"hostname": "abc"[i : i+1]}}, "status", "loadBalancer", "ingress")
		for subresource, object := range map[apply.Subresource]*unstructured.Unstructured{apply.Scale: deployment, apply.Status: web} {
			for _, run := range []struct{ dry, changed bool }{{true, true}, {false, true}, {false, false}} {
				applier := &apply.Applier{
					Client: client, State: apply.Present, Subresource: subresource, DryRun: run.dry,
					Strategy: strategy, Manager: "test", ForceConflicts: true,
				}
				if outcome := runOne(t, applier, object); outcome.Changed != run.changed {
					t.Errorf("%s by strategy %d: want %+v", subresource, strategy, run)
				}
			}
		}
	}
}
