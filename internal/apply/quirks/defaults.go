package quirks

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

// keepDefaults keeps fields of the spec whose default only a create sets, so that a replace does not drop them.
// It never adds one: a history limit that the live object lacks would start to delete.
func keepDefaults(value int64, fields ...string) func(object, live *unstructured.Unstructured) {
	return func(object, live *unstructured.Unstructured) {
		for _, field := range fields {
			if nested.Value(object.Object, "spec", field) == nil && nested.Number(live.Object, "spec", field) == value {
				_ = unstructured.SetNestedField(object.Object, value, "spec", field) // The server names a wrong shape.
			}
		}
	}
}

// keepGeneratedHost keeps the annotation that says that the server chose a Route's host, as long as that host stays.
func keepGeneratedHost(object, live *unstructured.Unstructured) {
	const key = "openshift.io/host.generated"
	value, generated := live.GetAnnotations()[key]
	host := nested.Text(object.Object, "spec", "host")
	if !generated || host != "" && host != nested.Text(live.Object, "spec", "host") {
		return
	}
	if nested.Value(object.Object, "metadata", "annotations") == nil {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations")
	}
	if nested.Value(object.Object, "metadata", "annotations", key) == nil {
		_ = unstructured.SetNestedField(object.Object, value, "metadata", "annotations", key) // The server names a wrong shape.
	}
}
