package ansible

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Value is any JSON value whose numbers stay exact: int64, float64, or json.Number past int64.
type Value struct{ Any any }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&v.Any); err != nil {
		return err
	}
	v.Any = plain(v.Any)
	return nil
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.Any) }

// plain returns a copy of a decoded value with the number types that Kubernetes' libraries expect.
func plain(value any) any {
	switch value := value.(type) {
	case int:
		return int64(value)
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return whole
		}
		if number, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), ".eE") {
			return number
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = plain(item)
		}
		return items
	case map[string]any:
		entries := make(map[string]any, len(value))
		for key, item := range value {
			entries[key] = plain(item)
		}
		return entries
	}
	return value
}

// decodeLiteral reads a mapping written as JSON or as Python prints one.
func decodeLiteral(text string) (map[string]any, error) {
	var value Value
	if json.Unmarshal([]byte(text), &value) != nil {
		var flow map[string]any
		if err := yaml.Unmarshal([]byte(text), &flow); err != nil {
			return nil, err
		}
		value.Any = plain(flow)
	}
	mapping, _ := value.Any.(map[string]any)
	return mapping, nil
}

// pythonString is what Python's str() gives, which is how Ansible turns any value into a string option.
func pythonString(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return pythonRepr(value)
}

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
