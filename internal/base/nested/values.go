package nested

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

// Copy returns a deep copy of a decoded value with the number types that Kubernetes' libraries expect.
func Copy(value any) any {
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
			items[i] = Copy(item)
		}
		return items
	case map[string]any:
		entries := make(map[string]any, len(value))
		for key, item := range value {
			entries[key] = Copy(item)
		}
		return entries
	}
	return value
}

// IsEmpty reports whether a value is nil, or an empty string, list or mapping.
func IsEmpty(value any) bool {
	switch value := value.(type) {
	case string:
		return value == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil
}

// SameJSON reports whether two values are equal after a round trip through JSON, which makes all numbers float64.
func SameJSON(a, b any) bool {
	var decoded [2]any
	for i, value := range []any{a, b} {
		data, err := json.Marshal(value)
		if err != nil || json.Unmarshal(data, &decoded[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(decoded[0], decoded[1])
}

// FromJSON decodes a value whose numbers stay exact: int64, float64, or json.Number past int64.
func FromJSON(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return Copy(value), err
}
