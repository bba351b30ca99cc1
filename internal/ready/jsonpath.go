package ready

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"
)

// pathAndValue captures a path in braces, which may still have a shell's quotes, or else a bare path, and then an optional
// =VALUE.
var pathAndValue = regexp.MustCompile(`(?s)^(?:['"]?(\{[^{}]+\})['"]?|((?:[^{}=]|==)+))(=(?:[^=].*)?)?$`)

// pathClause requires a JSONPath to find the value, or to find anything if value is empty.
type pathClause struct {
	path, value string
	hideValues  bool
}

// parseJSONPath parses the {PATH}[=VALUE] that follows "jsonpath=".
func parseJSONPath(text string, hideValues bool) (clause, error) {
	parts := pathAndValue.FindStringSubmatch(text)
	if parts == nil {
		return clause{}, errors.New("a JSONPath is written as jsonpath={.status.phase}=Bound, " +
			"or without the value as jsonpath={.status.phase}")
	}
	// As for kubectl, the braces and the first dot may be left out.
	path := "{." + strings.TrimPrefix(strings.Trim(parts[1], "{}")+parts[2], ".") + "}"
	parsed, err := jsonpath.Parse("wait", path)
	if err == nil {
		err = checkNodes(parsed.Root)
	}
	if err != nil {
		return clause{}, fmt.Errorf("the JSONPath %s is wrong: %w", path, err)
	}
	value := strings.TrimSpace(strings.Trim(strings.TrimPrefix(parts[3], "="), `'"`))
	if value == "" && parts[3] != "" {
		return clause{}, fmt.Errorf("the JSONPath %s has no value after its =; leave the = out to wait for any value", path)
	}
	return clause{evaluate: pathClause{path, value, hideValues}.evaluate, subject: path, value: value}, nil
}

// checkNodes rejects the mistakes in a parsed JSONPath that the library would report only once an object has the field.
func checkNodes(node jsonpath.Node) error {
	switch node := node.(type) {
	case *jsonpath.ListNode:
		for _, child := range node.Nodes {
			if err := checkNodes(child); err != nil {
				return err
			}
		}
	case *jsonpath.IdentifierNode:
		return fmt.Errorf("%s is neither a field, which follows a dot, nor a text in quotes", node.Name)
	case *jsonpath.ArrayNode:
		if step := node.Params[2]; step.Known && step.Value <= 0 {
			return errors.New("a step must be above 0")
		}
	case *jsonpath.FilterNode:
		if !slices.Contains([]string{"exists", "==", "!=", "<", "<=", ">", ">="}, node.Operator) {
			return fmt.Errorf("a filter cannot compare with %s; use ==, !=, <, <=, > or >=", node.Operator)
		}
		return errors.Join(checkNodes(node.Left), checkNodes(node.Right))
	}
	return nil
}

// evaluate runs the JSONPath on an object. It fails if the path cannot be applied, or finds more than one value. The summary
// quotes values only from the status, and never those of a Secret.
func (c pathClause) evaluate(object *unstructured.Unstructured) State {
	// A JSONPath keeps state while it runs, so waits that overlap cannot share one.
	path := jsonpath.New("wait").AllowMissingKeys(true)
	_ = path.Parse(c.path) // parseJSONPath has accepted it.
	results, err := path.FindResults(object.Object)
	found := slices.Concat(results...)
	switch {
	case err != nil && !strings.HasPrefix(err.Error(), "array index out of bounds"):
		// The library's error may quote a value.
		return newState(Failed, "%s does not fit the object: it indexes or filters what is no list, or compares unlike things", c.path)
	case len(found) == 0:
		return newState(Pending, "%s finds nothing", c.path)
	case len(found) > 1:
		return newState(Failed, "%s finds %d values, and must find one; add an index or a filter", c.path, len(found))
	case c.value == "":
		return newState(Met, "%s is set", c.path)
	}
	switch found[0].Interface().(type) {
	case map[string]any, []any:
		return newState(Failed, "%s finds a mapping or a list, which cannot be compared with a value; name a field in it", c.path)
	}
	switch have := strings.TrimSpace(fmt.Sprint(found[0].Interface())); {
	case have == c.value:
		return newState(Met, "%s has the wanted value", c.path)
	case c.hideValues || object.GetKind() == "Secret" || !strings.HasPrefix(c.path, "{.status."):
		// A spec or an annotation can hold a secret too.
		return newState(Pending, "%s does not have the wanted value", c.path)
	default:
		return newState(Pending, "%s does not have the wanted value (it is %q, not %q)", c.path, have, c.value)
	}
}
