package redact

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kubeplay/internal/base/nested"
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

// parsePath splits one hidden field into its keys and indexes.
func parsePath(rest string) ([]string, error) {
	var path []string
	for {
		var step string
		if inner, bracketed := strings.CutPrefix(rest, "["); bracketed {
			var closed bool
			step, rest, closed = strings.Cut(inner, "]")
			if !closed {
				return nil, errors.New("a '[' is not closed")
			}
		} else if end := strings.IndexAny(rest, ".[]"); end >= 0 {
			step = rest[:end]
			rest = rest[end:]
		} else {
			step = rest
			rest = ""
		}
		if strings.HasPrefix(rest, "]") {
			return nil, errors.New("a ']' has no '['")
		}
		if step == "" {
			return nil, errors.New("a key is empty")
		}
		path = append(path, step)
		rest = strings.TrimPrefix(rest, ".")
		if rest == "" {
			return path, nil
		}
	}
}

// Hide returns obj without the hidden fields, and without any parent that becomes empty as a result. An index refers to the
// original list. Hide never modifies obj, and copies only the mappings and lists on a hidden path.
func (h HiddenFields) Hide(obj map[string]any) map[string]any {
	visible, _ := h.hideInMapping(obj)
	return visible
}

// Covers reports whether the field at path, or one of its parents, is hidden.
func (h HiddenFields) Covers(path ...string) bool {
	return slices.ContainsFunc(h, func(hidden []string) bool { return slices.Equal(hidden, path[:min(len(hidden), len(path))]) })
}

// hideInMapping is hide for a mapping. It copies the mapping only if something in it is hidden.
func (h HiddenFields) hideInMapping(mapping map[string]any) (visible map[string]any, changed bool) {
	visible = mapping
	for key, value := range mapping {
		rest, hidAny := h.below(key).hide(value)
		if !hidAny {
			continue
		}
		if !changed {
			visible = maps.Clone(mapping)
			changed = true
		}
		if nested.IsEmpty(rest) {
			delete(visible, key)
		} else {
			visible[key] = rest
		}
	}
	return visible, changed
}

// hideInList is hide for a list.
func (h HiddenFields) hideInList(list []any) (visible []any, changed bool) {
	visible = make([]any, 0, len(list))
	for i, item := range list {
		rest, hidAny := h.below(strconv.Itoa(i)).hide(item)
		if !hidAny || !nested.IsEmpty(rest) {
			visible = append(visible, rest)
		}
		changed = changed || hidAny
	}
	return visible, changed
}

// below returns the remainder of each path that starts with step.
func (h HiddenFields) below(step string) HiddenFields {
	var rests HiddenFields
	for _, path := range h {
		if path[0] == step {
			rests = append(rests, path[1:])
		}
	}
	return rests
}

// hide returns value without the hidden fields, and whether it had any. An empty path hides the value itself.
func (h HiddenFields) hide(value any) (visible any, changed bool) {
	if len(h) == 0 {
		return value, false
	}
	if slices.ContainsFunc(h, func(path []string) bool { return len(path) == 0 }) {
		return nil, true
	}
	switch value := value.(type) {
	case map[string]any:
		return h.hideInMapping(value)
	case []any:
		return h.hideInList(value)
	}
	return value, false
}
