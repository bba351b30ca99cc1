package ansible

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/textfile"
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
		var flow yaml.Node
		checked, err := textfile.DecodeYAML([]byte(text))
		if err == nil {
			err = yaml.Unmarshal(checked, &flow)
		}
		if err == nil {
			value.Any, err = literalValue(flow.Content[0])
		}
		if err != nil {
			return nil, err
		}
	}
	mapping, isMapping := value.Any.(map[string]any)
	if !isMapping {
		return nil, errNotLiteral
	}
	return mapping, nil
}

var errNotLiteral = errors.New("it is not a mapping as JSON or Python writes one")

// literalValue gives JSON's types only. The library would give dates, infinities and keys of any type too.
func literalValue(node *yaml.Node) (value any, err error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	items := make([]any, len(node.Content))
	for i, child := range node.Content {
		if items[i], err = literalValue(child); err != nil {
			return nil, err
		}
	}
	switch {
	case node.Kind == yaml.SequenceNode:
		return items, nil
	case node.Kind == yaml.MappingNode:
		entries := map[string]any{}
		for i := 0; i < len(items); i += 2 {
			key := node.Content[i]
			if key.Kind != yaml.ScalarNode || key.Tag == "!!merge" {
				return nil, errNotLiteral
			}
			entries[key.Value] = items[i+1]
		}
		return entries, nil
	case node.Style == 0 && node.Value == "None":
		return value, nil
	case node.Tag == "!!timestamp":
		return node.Value, nil
	}
	if err := node.Decode(&value); err != nil {
		return nil, err
	}
	if large, isLarge := value.(uint64); isLarge {
		value = json.Number(strconv.FormatUint(large, 10))
	}
	_, err = json.Marshal(value)
	return plain(value), err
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
