package workload

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// editorOf returns an Editor of a namespaced kind. It has no client.
func editorOf(group, kind string) Editor {
	resource := schema.GroupVersionResource{Group: group, Version: "v1", Resource: strings.ToLower(kind) + "s"}
	return Editor{Resource: cluster.Resource{GroupVersionResource: resource, Kind: kind, Namespaced: true}}
}

func objectOf(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

// wantError checks that err contains want, or is nil if want is empty.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err != nil) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestCheckScope(t *testing.T) {
	for name, c := range map[string]struct {
		selection query.Selection
		want      string
	}{
		"the whole cluster": {want: "This would scale every Deployment in the cluster"},
		"a namespace":       {selection: query.Selection{Namespace: "shop"}},
		"a label":           {selection: query.Selection{Labels: "app=web"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantError(t, editorOf("apps", "Deployment").checkScope("scale", c.selection), c.want)
		})
	}
}
