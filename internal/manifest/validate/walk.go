package validate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

const unknownField = "is an unknown property; correct it, or set validate.strict to false"

// IsUnknownField reports whether a problem from Check is a field that the schema does not have.
func IsUnknownField(problem string) bool { return strings.HasSuffix(problem, unknownField) }

// walker follows an object and its schema together. kube-openapi's validator can't do that part: it follows
// no references, refuses null, and knows nothing of unknown fields.
type walker struct {
	catalog  catalog
	strict   bool
	problems []string
}

func (w *walker) report(path, problem string) {
	w.problems = append(w.problems, strings.TrimSpace(strings.TrimPrefix(path, ".")+" "+problem))
}

func (w *walker) value(path string, value any, n node) {
	if value == nil {
		return
	}
	n = w.catalog.resolve(n)
	if problem := wrongType(value, n); problem != "" {
		w.report(path, problem)
		return
	}
	for _, problem := range brokenBounds(value, n) {
		w.report(path, problem)
	}
	switch value := value.(type) {
	case map[string]any:
		w.object(path, value, n)
	case []any:
		if n.Items != nil {
			for i, item := range value {
				w.value(fmt.Sprintf("%s[%d]", path, i), item, n.child(n.Items.Schema))
			}
		}
	}
}

func (w *walker) object(path string, object map[string]any, n node) {
	_, isDirective := object["$patch"]
	for _, key := range n.Required {
		if _, present := object[key]; !present && !isDirective && !isDefaulted(n, key) {
			w.report(join(path, key), "is a required property")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		property, known := n.Properties[key]
		switch extra := n.AdditionalProperties; {
		case known:
			w.value(join(path, key), object[key], n.child(&property))
		case isPatchDirective(key):
		case extra != nil && extra.Allows:
			w.value(join(path, key), object[key], n.child(extra.Schema))
		case w.strict && !keepsUnknown(n, path, key):
			w.report(join(path, key), unknownField)
		}
	}
}

// isDefaulted says whether the server fills the field in before it looks for required ones.
func isDefaulted(n node, key string) bool {
	fallback := n.Properties[key].Default
	if fallback == nil || n.custom {
		return fallback != nil
	}
	_, isObject := fallback.(map[string]any)
	return !isObject && !reflect.ValueOf(fallback).IsZero()
}

func keepsUnknown(n node, path, key string) bool {
	isResource := path == "" || n.has("x-kubernetes-embedded-resource")
	if isResource && (key == "apiVersion" || key == "kind" || key == "metadata") {
		return true
	}
	if n.has("x-kubernetes-preserve-unknown-fields") {
		return true
	}
	return len(n.Properties) == 0 && (!n.custom || len(n.Type) == 0 || strings.HasSuffix(path, ".metadata"))
}

func isPatchDirective(key string) bool {
	return key == "$patch" || key == "$retainKeys" ||
		strings.HasPrefix(key, "$setElementOrder/") || strings.HasPrefix(key, "$deleteFromPrimitiveList/")
}

// join writes a path as hidden_fields does.
func join(path, key string) string {
	if strings.ContainsAny(key, "./") {
		return path + "[" + key + "]"
	}
	return path + "." + key
}
