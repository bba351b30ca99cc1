package manifest

import (
	"context"
	"encoding/json"
	"fmt"
)

// FromValue reads a task's definition: a mapping, a string of documents, or a list of either.
// The documents share no memory with it.
func FromValue(ctx context.Context, source string, definition any) ([]any, error) {
	items, isList := definition.([]any)
	if !isList {
		return fromItem(ctx, source, definition)
	}
	var documents []any
	for i, item := range items {
		if isEmpty(item) {
			continue
		}
		found, err := fromItem(ctx, fmt.Sprintf("%s, item %d", source, i+1), item)
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	return documents, nil
}

func fromItem(ctx context.Context, source string, item any) ([]any, error) {
	switch value := item.(type) {
	case nil:
		return nil, nil
	case string:
		return Documents(ctx, source, []byte(value))
	case map[string]any, []any:
		document, err := copyValue(value, 0)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		return []any{document}, nil
	}
	return nil, fmt.Errorf("%s: expected a mapping, YAML text or a list of those, but found %s", source, describe(item))
}

// copyValue copies a decoded value, giving its numbers the types that Documents gives.
func copyValue(value any, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	var err error
	switch value := value.(type) {
	case nil, string, bool, int64, float64:
		return value, nil
	case int:
		return int64(value), nil
	case json.Number:
		return jsonNumber(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], err = copyValue(item, depth+1); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		mapping := make(map[string]any, len(value))
		for key, item := range value {
			if mapping[key], err = copyValue(item, depth+1); err != nil {
				return nil, err
			}
		}
		return mapping, nil
	}
	return nil, fmt.Errorf("a value of type %T has no JSON form", value)
}

// describe names a value's type without showing the value.
func describe(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	}
	return "a number"
}
