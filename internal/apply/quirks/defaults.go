package quirks

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

// keepDefaults returns a replace hook for fields of the spec whose default value only a create sets. The hook keeps such a
// field if the live object has that value. It never adds one, since a new history limit would start to delete old revisions.
func keepDefaults(value int64, fields ...string) func(object, live *unstructured.Unstructured) {
	return func(object, live *unstructured.Unstructured) {
		for _, field := range fields {
			if nested.Value(object.Object, "spec", field) == nil && nested.Number(live.Object, "spec", field) == value {
				_ = unstructured.SetNestedField(object.Object, value, "spec", field) // The server reports a malformed field.
			}
		}
	}
}

// keepGeneratedHost keeps the annotation that says that the server chose a Route's host, as long as that host stays.
func keepGeneratedHost(object, live *unstructured.Unstructured) {
	const key = "openshift.io/host.generated"
	value, generated := live.GetAnnotations()[key]
	host := nested.Text(object.Object, "spec", "host")
	hostChanges := host != "" && host != nested.Text(live.Object, "spec", "host")
	if !generated || hostChanges {
		return
	}
	if nested.Value(object.Object, "metadata", "annotations") == nil {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations")
	}
	if nested.Value(object.Object, "metadata", "annotations", key) == nil {
		_ = unstructured.SetNestedField(object.Object, value, "metadata", "annotations", key) // The server reports a malformed field.
	}
}
