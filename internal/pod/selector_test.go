package pod

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestSelectorOf(t *testing.T) {
	web := map[string]any{"app": "web"}
	hasTier := []any{map[string]any{"key": "tier", "operator": "Exists"}}
	for name, c := range map[string]struct {
		selector any
		// want is empty for an error. An empty selector must never match every pod.
		want string
	}{
		"a Service's":     {web, "app=web"},
		"a workload's":    {map[string]any{"matchLabels": web, "matchExpressions": hasTier}, "app=web,tier"},
		"none":            {selector: nil},
		"empty":           {selector: map[string]any{"matchLabels": map[string]any{}}},
		"of another form": {selector: "app=web"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := SelectorOf(&unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"selector": c.selector}}})
			if (err != nil) != (c.want == "") || err == nil && got.String() != c.want {
				t.Errorf("got %v, %v; want %q", got, err, c.want)
			}
		})
	}
}
