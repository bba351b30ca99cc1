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

// walker follows an object and its schema together, and collects problems. kube-openapi's validator can't do that part: it
// follows no references, rejects null, and does not report unknown fields.
type walker struct {
	catalog  catalog
	strict   bool
	problems []string
}

func (w *walker) report(path, problem string) {
	w.problems = append(w.problems, strings.TrimSpace(strings.TrimPrefix(path, ".")+" "+problem))
}

// checkValue checks a value and everything below it against the schema n, and records each problem in w. Null is always accepted.
func (w *walker) checkValue(path string, value any, n node) {
	if value == nil {
		return
	}
	n = w.catalog.resolve(n)
	if problem := typeProblem(value, n); problem != "" {
		w.report(path, problem)
		return
	}
	for _, problem := range constraintProblems(value, n) {
		w.report(path, problem)
	}
	switch value := value.(type) {
	case map[string]any:
		w.checkObject(path, value, n)
	case []any:
		if n.Items != nil {
			for i, item := range value {
				w.checkValue(fmt.Sprintf("%s[%d]", path, i), item, n.child(n.Items.Schema))
			}
		}
	}
}

// checkObject checks a mapping's required fields, and then each of its fields. Strategic merge patch directives are allowed.
func (w *walker) checkObject(path string, object map[string]any, n node) {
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
			w.checkValue(join(path, key), object[key], n.child(&property))
		case isPatchDirective(key):
		case extra != nil && extra.Allows:
			w.checkValue(join(path, key), object[key], n.child(extra.Schema))
		case w.strict && !allowsUnknown(n, path, key):
			w.report(join(path, key), unknownField)
		}
	}
}

// isDefaulted reports whether the server fills in a default for the field before it checks for required ones.
func isDefaulted(n node, key string) bool {
	fallback := n.Properties[key].Default
	if fallback == nil || n.custom {
		return fallback != nil
	}
	_, isObject := fallback.(map[string]any)
	return !isObject && !reflect.ValueOf(fallback).IsZero()
}

// allowsUnknown reports whether the server keeps a field that the schema does not list, in the mapping at path.
func allowsUnknown(n node, path, key string) bool {
	isResource := path == "" || n.hasExtension("x-kubernetes-embedded-resource")
	if isResource && (key == "apiVersion" || key == "kind" || key == "metadata") {
		return true
	}
	if n.hasExtension("x-kubernetes-preserve-unknown-fields") {
		return true
	}
	// A schema with no properties is free-form, except that a CRD's typed object is closed unless it is metadata.
	return len(n.Properties) == 0 && (!n.custom || len(n.Type) == 0 || strings.HasSuffix(path, ".metadata"))
}

func isPatchDirective(key string) bool {
	return key == "$patch" || key == "$retainKeys" ||
		strings.HasPrefix(key, "$setElementOrder/") || strings.HasPrefix(key, "$deleteFromPrimitiveList/")
}

// join appends a key to a path, in the syntax of hidden_fields.
func join(path, key string) string {
	if strings.ContainsAny(key, "./") {
		return path + "[" + key + "]"
	}
	return path + "." + key
}
