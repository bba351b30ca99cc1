package validate

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// typeProblem describes a value whose type the schema does not allow, or returns "".
func typeProblem(value any, n node) string {
	allowed := allowedTypes(n)
	actual := typeOf(value)
	if len(allowed) == 0 || slices.Contains(allowed, actual) || (actual == "integer" && slices.Contains(allowed, "number")) {
		return ""
	}
	return fmt.Sprintf("is not of type '%s': found %s", strings.Join(allowed, "' or '"), actual)
}

// allowedTypes returns the types that a schema accepts, or nil if it accepts any.
func allowedTypes(n node) []string {
	if n.hasExtension("x-kubernetes-int-or-string") || n.Format == "int-or-string" {
		return []string{"integer", "string"}
	}
	if len(n.Type) > 0 {
		return n.Type
	}
	var types []string
	for _, choice := range slices.Concat(n.OneOf, n.AnyOf) {
		if len(choice.Type) == 0 {
			return nil
		}
		types = append(types, choice.Type...)
	}
	return types
}

// typeOf returns the OpenAPI type of a decoded JSON value. A whole float counts as an integer.
func typeOf(value any) string {
	switch value := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	case float64:
		if value != math.Trunc(value) {
			return "number"
		}
	}
	return "integer"
}

// constraintProblems checks one value against its schema's enum, pattern and bounds, without descending into it. Formats are
// not checked, since the library's messages quote the value.
func constraintProblems(value any, n node) []string {
	if value == "" && !n.custom {
		return nil // To a Go type, that is the same as a field left out.
	}
	if large, ok := value.(json.Number); ok {
		value, _ = large.Float64()
	}
	bounds := spec.Schema{SchemaProps: spec.SchemaProps{
		Enum: n.Enum, Pattern: n.Pattern, MultipleOf: n.MultipleOf,
		Minimum: n.Minimum, ExclusiveMinimum: n.ExclusiveMinimum,
		Maximum: n.Maximum, ExclusiveMaximum: n.ExclusiveMaximum,
		MinLength: n.MinLength, MaxLength: n.MaxLength,
		MinItems: n.MinItems, MaxItems: n.MaxItems,
		MinProperties: n.MinProperties, MaxProperties: n.MaxProperties,
	}}
	var problems []string
	for _, err := range validate.NewSchemaValidator(&bounds, nil, "", strfmt.Default).Validate(value).Errors {
		problems = append(problems, strings.TrimPrefix(strings.TrimSpace(err.Error()), "in body "))
	}
	return problems
}
