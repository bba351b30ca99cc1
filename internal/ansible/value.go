package ansible

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/nested"
)

// Value is any JSON value whose numbers stay exact: int64, float64, or json.Number past int64.
type Value struct{ Any any }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	v.Any, err = nested.FromJSON(data)
	return err
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.Any) }

// pythonToken matches None, and the strings in which that word is only text.
var pythonToken = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|\bNone\b`)

// decodeLiteral parses a mapping that is written as JSON or as a Python dict. Apart from None, a Python dict is valid YAML.
func decodeLiteral(text string) (mapping map[string]any, ok bool) {
	text = pythonToken.ReplaceAllStringFunc(text, func(token string) string {
		if token == "None" {
			return "null"
		}
		return token
	})
	documents, _, err := decode.Parse(context.Background(), []byte(text))
	if err != nil || len(documents) > 1 {
		return map[string]any{}, false
	}
	if len(documents) == 0 { // Parse drops an empty mapping.
		return map[string]any{}, true
	}
	mapping, ok = documents[0].(map[string]any)
	return mapping, ok
}

// pythonString formats a value as Python's str() does, which is how Ansible converts any value to a string option.
func pythonString(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return pythonRepr(value)
}

// pythonRepr formats a value like Python's repr(), with the keys of a mapping sorted.
func pythonRepr(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return "None"
	case bool:
		if value {
			return "True"
		}
		return "False"
	case float64:
		text := strconv.FormatFloat(value, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return text
	case string:
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`).Replace(value) + "'"
	case []any:
		for _, item := range value {
			parts = append(parts, pythonRepr(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, pythonRepr(key)+": "+pythonRepr(value[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

// typeName returns Ansible's name for the type of a value, for use in messages.
func typeName(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "bool"
	case string:
		return "str"
	case float64:
		return "float"
	case []any:
		return "list"
	case map[string]any:
		return "dict"
	}
	return "int"
}
