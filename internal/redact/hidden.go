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

// Hide returns obj without the fields, and without parents that this left empty. An index counts in the
// list as given. It never changes obj, and copies only what lies on a path.
func (h HiddenFields) Hide(obj map[string]any) map[string]any {
	left, _ := h.hideInMapping(obj)
	return left
}

// Covers reports whether the field at a path is hidden whole.
func (h HiddenFields) Covers(path ...string) bool {
	return slices.ContainsFunc(h, func(hidden []string) bool { return slices.Equal(hidden, path[:min(len(hidden), len(path))]) })
}

func (h HiddenFields) hideInMapping(mapping map[string]any) (left map[string]any, changed bool) {
	left = mapping
	for key, value := range mapping {
		rest, touched := h.below(key).hide(value)
		if !touched {
			continue
		}
		if !changed {
			left = maps.Clone(mapping)
			changed = true
		}
		if nested.IsEmpty(rest) {
			delete(left, key)
		} else {
			left[key] = rest
		}
	}
	return left, changed
}

func (h HiddenFields) hideInList(list []any) (left []any, changed bool) {
	left = make([]any, 0, len(list))
	for i, item := range list {
		rest, touched := h.below(strconv.Itoa(i)).hide(item)
		if !touched || !nested.IsEmpty(rest) {
			left = append(left, rest)
		}
		changed = changed || touched
	}
	return left, changed
}

// below gives the rest of each path that starts with step.
func (h HiddenFields) below(step string) HiddenFields {
	var rests HiddenFields
	for _, path := range h {
		if path[0] == step {
			rests = append(rests, path[1:])
		}
	}
	return rests
}

// hide returns what is left of value, and whether any path led anywhere.
func (h HiddenFields) hide(value any) (left any, changed bool) {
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
