package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// HiddenFields are paths to leave out of results. The zero value hides nothing.
type HiddenFields [][]string

// ParseHiddenFields reads paths such as a.b, a[key.with/dots] and a[0].b.
func ParseHiddenFields(fields []string) (HiddenFields, error) {
	var hidden HiddenFields
	for _, field := range fields {
		if field == "" {
			continue
		}
		path, err := parsePath(field)
		if err != nil {
			return nil, fmt.Errorf("hidden_fields: %q: %w; write a.b, a[key.with/dots] or a[0].b", field, err)
		}
		hidden = append(hidden, path)
	}
	return hidden, nil
}

func parsePath(rest string) ([]string, error) {
	var path []string
	for {
		var step string
		if inner, bracketed := strings.CutPrefix(rest, "["); bracketed {
			var closed bool
			if step, rest, closed = strings.Cut(inner, "]"); !closed {
				return nil, errors.New("a '[' is not closed")
			}
		} else if end := strings.IndexAny(rest, ".[]"); end >= 0 {
			step, rest = rest[:end], rest[end:]
		} else {
			step, rest = rest, ""
		}
		if strings.HasPrefix(rest, "]") {
			return nil, errors.New("a ']' has no '['")
		}
		if step == "" {
			return nil, errors.New("a key is empty")
		}
		path = append(path, step)
		if rest == "" {
			return path, nil
		}
		rest = strings.TrimPrefix(rest, ".")
	}
}

// Hide returns obj without the fields, and without parents that this left empty. Paths apply in turn.
// It never changes obj, and copies only what lies on a path.
func (h HiddenFields) Hide(obj map[string]any) map[string]any {
	for _, path := range h {
		obj, _ = hideInMapping(obj, path)
	}
	return obj
}

func hideInMapping(mapping map[string]any, path []string) (map[string]any, bool) {
	child, present := mapping[path[0]]
	if !present {
		return mapping, false
	}
	child, changed := hide(child, path[1:])
	if !changed {
		return mapping, false
	}
	mapping = maps.Clone(mapping)
	if isEmpty(child) {
		delete(mapping, path[0])
	} else {
		mapping[path[0]] = child
	}
	return mapping, true
}

func hideInList(list []any, path []string) ([]any, bool) {
	index, err := strconv.Atoi(path[0])
	if err != nil || index < 0 || index >= len(list) {
		return list, false
	}
	child, changed := hide(list[index], path[1:])
	if !changed {
		return list, false
	}
	list = slices.Clone(list)
	if isEmpty(child) {
		return slices.Delete(list, index, index+1), true
	}
	list[index] = child
	return list, true
}

// hide returns what is left of value, and whether the path led anywhere.
func hide(value any, path []string) (left any, changed bool) {
	if len(path) == 0 {
		return nil, true
	}
	switch value := value.(type) {
	case map[string]any:
		return hideInMapping(value, path)
	case []any:
		return hideInList(value, path)
	}
	return value, false
}
