package helm

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// equalIgnoringVolatile reports whether stored equals the renderings in every place where those equal each other.
// A place where they differ is volatile. An edit to a volatile field, such as one with a random value, is not detected.
// All the lists must be sorted as Objects sorts them.
func equalIgnoringVolatile(stored []Object, renderings ...[]Object) bool {
	renderingsWith := map[string]int{} // by identity
	for _, objects := range renderings {
		for _, id := range slices.Compact(mapped(objects, identity)) {
			renderingsWith[id]++
		}
	}
	// An object that every rendering has is matched by its identity. One that is conditional, or has a random name,
	// can only be matched by its kind and its position among the others of that kind.
	groupOf := func(object Object) string {
		if renderingsWith[identity(object)] == len(renderings) {
			return identity(object)
		}
		return object.GetKind()
	}
	// Each group has a list of objects for stored, and then one for each rendering.
	groups := map[string][][]any{}
	for i, objects := range append([][]Object{stored}, renderings...) {
		for _, object := range objects {
			key := groupOf(object)
			if groups[key] == nil {
				groups[key] = make([][]any, 1+len(renderings))
			}
			groups[key][i] = append(groups[key][i], object.Object)
		}
	}
	for _, lists := range groups {
		if !listMatches(lists[0], lists[1:]) {
			return false
		}
	}
	return true
}

// valueMatches is equalIgnoringVolatile for one value. rendered holds that value from each rendering.
func valueMatches(stored any, rendered []any) bool {
	if allEqual(rendered) {
		return reflect.DeepEqual(stored, rendered[0])
	}
	if !allEqual(mapped(rendered, reflect.TypeOf)) {
		return true
	}
	switch first := rendered[0].(type) {
	case map[string]any:
		return mapMatches(as[map[string]any](stored), mapped(rendered, as[map[string]any]))
	case []any:
		return listMatches(as[[]any](stored), mapped(rendered, as[[]any]))
	case string:
		// Text is compared line by line, since a configuration file may have one random line.
		// PEM is volatile as a whole, since even the number of its lines varies.
		if strings.Contains(first, "\n") && !strings.Contains(first, "-----BEGIN") {
			return listMatches(lines(stored), mapped(rendered, lines))
		}
	}
	return true
}

// mapMatches is valueMatches for a map. If the renderings differ in their keys, stored may have further keys.
func mapMatches(stored map[string]any, rendered []map[string]any) bool {
	sortedKeys := func(entries map[string]any) []string { return slices.Sorted(maps.Keys(entries)) }
	keysVary := !allEqual(mapped(rendered, sortedKeys))
	for key := range stored {
		if _, isRendered := rendered[0][key]; !isRendered && !keysVary {
			return false
		}
	}
	for key := range rendered[0] {
		if !valueMatches(stored[key], mapped(rendered, func(entries map[string]any) any { return entries[key] })) {
			return false
		}
	}
	return true
}

// listMatches is valueMatches for a list. If the renderings differ in length, the whole list is volatile.
func listMatches(stored []any, rendered [][]any) bool {
	if !allEqual(mapped(rendered, func(items []any) int { return len(items) })) {
		return true
	}
	if len(stored) != len(rendered[0]) {
		return false
	}
	for i := range stored {
		if !valueMatches(stored[i], mapped(rendered, func(items []any) any { return items[i] })) {
			return false
		}
	}
	return true
}

// lines splits a string into its lines. Any other value counts as the empty string.
func lines(value any) []any {
	return mapped(strings.Split(as[string](value), "\n"), func(line string) any { return line })
}

func allEqual[T any](values []T) bool {
	return !slices.ContainsFunc(values[1:], func(value T) bool { return !reflect.DeepEqual(value, values[0]) })
}
