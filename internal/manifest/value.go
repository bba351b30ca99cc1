package manifest

import (
	"context"
	"fmt"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/nested"
)

// FromValue converts a task's definition to documents. The definition is a mapping, YAML text, or a list of either. The
// documents share no memory with it.
func FromValue(ctx context.Context, source string, definition any) ([]any, error) {
	items, isList := definition.([]any)
	if !isList {
		return fromItem(ctx, source, definition)
	}
	var documents []any
	for i, item := range items {
		if nested.IsEmpty(item) {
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

// fromItem returns the documents of a definition, or of one item of a list of definitions.
func fromItem(ctx context.Context, source string, item any) ([]any, error) {
	switch value := item.(type) {
	case nil:
		return nil, nil
	case string:
		return decode.Documents(ctx, source, []byte(value))
	case map[string]any, []any:
		return []any{nested.Copy(value)}, nil
	}
	return nil, fmt.Errorf("%s: expected a mapping, YAML text or a list of those, but found %s", source, describeType(item))
}

// describeType names a value's type without showing the value.
func describeType(value any) string {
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
