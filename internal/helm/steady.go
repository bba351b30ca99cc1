package helm

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// sameOutput reports whether stored agrees with the renderings wherever those agree with each other.
func sameOutput(stored []Object, renderings ...[]Object) bool {
	seenIn := map[string]int{}
	for _, objects := range renderings {
		for i, object := range objects {
			if i == 0 || identity(objects[i-1]) != identity(object) {
				seenIn[identity(object)]++
			}
		}
	}
	// Objects that come and go, or whose very names vary, are told apart by their kind and order alone.
	groups := map[string][][]any{}
	for side, objects := range append([][]Object{stored}, renderings...) {
		for _, object := range objects {
			key := object.GetKind()
			if seenIn[identity(object)] == len(renderings) {
				key = identity(object)
			}
			if groups[key] == nil {
				groups[key] = make([][]any, 1+len(renderings))
			}
			groups[key][side] = append(groups[key][side], object.Object)
		}
	}
	for _, sides := range groups {
		if !listCouldBe(sides[0], sides[1:]) {
			return false
		}
	}
	return true
}

// couldBe is sameOutput for one value.
func couldBe(stored any, rendered []any) bool {
	if allSame(rendered) {
		return reflect.DeepEqual(stored, rendered[0])
	}
	if !allSame(mapped(rendered, reflect.TypeOf)) {
		return true
	}
	switch first := rendered[0].(type) {
	case map[string]any:
		return mappingCouldBe(as[map[string]any](stored), mapped(rendered, as[map[string]any]))
	case []any:
		return listCouldBe(as[[]any](stored), mapped(rendered, as[[]any]))
	case string:
		// A settings file may have one random line. A certificate's lines vary even in number.
		if strings.Contains(first, "\n") && !strings.Contains(first, "-----BEGIN") {
			return listCouldBe(lines(stored), mapped(rendered, lines))
		}
	}
	return true
}

func mappingCouldBe(stored map[string]any, rendered []map[string]any) bool {
	keysVary := !allSame(mapped(rendered, func(entries map[string]any) []string { return slices.Sorted(maps.Keys(entries)) }))
	for key := range stored {
		if _, isRendered := rendered[0][key]; !isRendered && !keysVary {
			return false
		}
	}
	for key := range rendered[0] {
		if !couldBe(stored[key], mapped(rendered, func(entries map[string]any) any { return entries[key] })) {
			return false
		}
	}
	return true
}

func listCouldBe(stored []any, rendered [][]any) bool {
	if !allSame(mapped(rendered, func(items []any) int { return len(items) })) {
		return true
	}
	if len(stored) != len(rendered[0]) {
		return false
	}
	for i := range stored {
		if !couldBe(stored[i], mapped(rendered, func(items []any) any { return items[i] })) {
			return false
		}
	}
	return true
}

func lines(value any) []any {
	return mapped(strings.Split(as[string](value), "\n"), func(line string) any { return line })
}

func allSame[T any](values []T) bool {
	return !slices.ContainsFunc(values[1:], func(value T) bool { return !reflect.DeepEqual(value, values[0]) })
}

// as returns the zero value for a value of another type.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

func mapped[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}
