package apply

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestWithoutServerFields(t *testing.T) {
	withMetadata := func(fields string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{metadata: {name: web, "+fields+"}}"), &object.Object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	for name, c := range map[string]struct{ given, want string }{
		"an export": {
			"uid: u, resourceVersion: '1', generation: 2, managedFields: [], labels: {a: b}", "labels: {a: b}",
		},
		"an export without its version":  {"uid: u, creationTimestamp: '2024-05-01T10:00:00Z'", ""},
		"a controller's annotation":      {"uid: u, resourceVersion: '1', annotations: {deployment.kubernetes.io/revision: '7'}", ""},
		"a version alone":                {"resourceVersion: '1'", ""},
		"a UID that is the precondition": {"uid: u, creationTimestamp: null", "uid: u, creationTimestamp: null"},
	} {
		given := withMetadata(c.given)
		if difference := cmp.Diff(withMetadata(c.want), withoutServerFields(given)); difference != "" {
			t.Errorf("%s: want (-), got (+):\n%s", name, difference)
		}
		if !cmp.Equal(given, withMetadata(c.given)) {
			t.Errorf("%s: the definition was altered", name)
		}
	}
}
