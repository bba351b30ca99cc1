// Package nested reads and compares decoded JSON values. A field that is missing, or of another type, reads as the zero value.
package nested

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Map returns a copy of the mapping at the path.
func Map(fields map[string]any, path ...string) map[string]any {
	found, _, _ := unstructured.NestedMap(fields, path...)
	return found
}

// Text returns the string at the path.
func Text(fields map[string]any, path ...string) string {
	found, _, _ := unstructured.NestedString(fields, path...)
	return found
}

// Number returns the integer at the path.
func Number(fields map[string]any, path ...string) int64 {
	found, _, _ := unstructured.NestedInt64(fields, path...)
	return found
}

// Bool returns the boolean at the path.
func Bool(fields map[string]any, path ...string) bool {
	found, _, _ := unstructured.NestedBool(fields, path...)
	return found
}

// Value returns the value at the path, not a copy of it.
func Value(fields map[string]any, path ...string) any {
	found, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return found
}

// Maps returns the mappings in the list at the path, not copies of them. It skips items of other types.
func Maps(fields map[string]any, path ...string) (found []map[string]any) {
	list, _ := Value(fields, path...).([]any)
	for _, item := range list {
		if mapping, isMapping := item.(map[string]any); isMapping {
			found = append(found, mapping)
		}
	}
	return found
}
