package k8s

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestServiceOverlay(t *testing.T) {
	service := &unstructured.Unstructured{Object: map[string]any{
		"spec": map[string]any{"selector": map[string]any{"app": "old", "tier": "web"}, "ports": []any{"old"}, "clusterIP": "None"},
	}}
	o := k8sServiceOptions{Name: "web", Selector: map[string]any{"app": "new"}, Ports: []map[string]any{{"port": 80}}}
	o.overlay(service)
	want := map[string]any{
		"type":      nil,
		"selector":  map[string]any{"app": "new", "tier": "web"},
		"ports":     []any{map[string]any{"port": 80}},
		"clusterIP": "None",
	}
	if diff := cmp.Diff(want, service.Object["spec"]); diff != "" {
		t.Error(diff)
	}
}
