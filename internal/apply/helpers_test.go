package apply

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// fromYAML parses a YAML mapping.
func fromYAML(t *testing.T, text string) (fields map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

// parse returns the object with these fields, which are YAML in flow style without the outer braces.
func parse(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	return &unstructured.Unstructured{Object: fromYAML(t, "{"+fields+"}")}
}

// itemOf returns an item whose definition has these fields.
func itemOf(t *testing.T, fields string) *Item {
	t.Helper()
	definition := parse(t, fields)
	it := &Item{Change: Change{Object: definition}, Definition: definition}
	it.Resource.Group = definition.GroupVersionKind().Group
	it.Resource.Kind = definition.GetKind()
	return it
}

// wantFields expects a mapping to have exactly these fields.
func wantFields(t *testing.T, got map[string]any, want string) {
	t.Helper()
	if diff := cmp.Diff(parse(t, want).Object, got); diff != "" {
		t.Errorf("want (-), got (+):\n%s", diff)
	}
}
