package apply

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// A strategic merge tells a list's items apart by one merge key, but Kubernetes allows duplicates of some: two env
// entries with one name, or the ports 53/TCP and 53/UDP. It then folds them into one, or deletes both
// (kubernetes/kubernetes#58477). So an object with duplicates is merged here, with unique keys, and only the result is sent.

// HasDuplicateKeys reports whether a built-in object has a list that a strategic merge would damage.
func HasDuplicateKeys(object *unstructured.Unstructured) bool {
	kind, builtIn := mergeRulesFor(object)
	return builtIn && hasDuplicateKeys(kind, object.Object)
}

// MergeWithDuplicates returns the three-way merge of a built-in object, as a JSON merge patch for this version of live.
func MergeWithDuplicates(previous, desired, live *unstructured.Unstructured) (map[string]any, error) {
	kind, _ := mergeRulesFor(desired)
	return mergeWithDuplicates(previous.Object, desired.Object, live.Object, kind)
}

// hasDuplicateKeys reports whether any of the objects has a list in which two items share a merge key.
func hasDuplicateKeys(kind rules, objects ...map[string]any) (found bool) {
	for _, object := range objects {
		kind.eachKeyedList(object, func(items []any, key string) []any {
			seen := map[string]bool{}
			for _, item := range mappingsIn(items) {
				value := fmt.Sprint(item[key])
				found = found || item[key] != nil && seen[value]
				seen[value] = true
			}
			return nil
		})
	}
	return found
}

// mergeWithDuplicates merges desired into live under unique keys, and returns the result as a JSON merge patch. That patch
// is valid only for this version of the live object. If previous is nil, desired is itself a strategic merge patch;
// otherwise the merge is three-way.
func mergeWithDuplicates(previous, desired, live map[string]any, kind rules) (result map[string]any, err error) {
	// The library panics on a malformed definition.
	defer func() {
		if recover() != nil {
			err = errMalformed
		}
	}()
	keys := uniqueKeys{kind: kind, originals: map[string]any{}}
	current := keys.assign(live)
	patch := keys.assign(desired)
	if previous != nil {
		patch, err = threeWayPatch(keys.assign(previous), patch, current, kind)
		if err != nil {
			return nil, err
		}
	}
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(current, patch, kind)
	if err != nil {
		return nil, fmt.Errorf("the definition cannot be merged with the live object: %w", err)
	}
	keys.restore(merged)
	data, err := mergePatch(live, merged)
	if err != nil {
		return nil, err
	}
	return result, utiljson.Unmarshal(data, &result)
}

// uniqueKeys replaces the merge keys of list items with aliases that are unique in their list, and back.
type uniqueKeys struct {
	kind rules
	// originals holds the key that each alias stands for.
	originals map[string]any
}

// assign returns a copy of the object with unique keys. A port's alias includes its protocol. Other duplicates are numbered
// from the end, since the last one takes effect, and so is the one that a single entry in another version stands for.
func (u uniqueKeys) assign(object map[string]any) map[string]any {
	object = runtime.DeepCopyJSON(object)
	u.kind.eachKeyedList(object, func(items []any, key string) []any {
		later := map[string]int{}
		var deletions []any
		for _, item := range slices.Backward(mappingsIn(items)) {
			protocol, _ := item["protocol"].(string)
			protocol = cmp.Or(protocol, "TCP")
			identity := fmt.Sprintf("%v/%s", item[key], protocol)
			if item["$patch"] == "delete" {
				deletions = append(deletions, u.deletionsOfDuplicates(key, identity)...)
			}
			if item[key] != nil && (later[identity] > 0 || protocol != "TCP") {
				name := alias(identity, later[identity])
				u.originals[name] = item[key]
				item[key] = name
			}
			later[identity]++
		}
		return append(items, deletions...)
	})
	return object
}

// deletionsOfDuplicates extends a patch's directive to delete an item to that item's duplicates.
func (u uniqueKeys) deletionsOfDuplicates(key, identity string) (directives []any) {
	for number := 1; u.originals[alias(identity, number)] != nil; number++ {
		directives = append(directives, map[string]any{"$patch": "delete", key: alias(identity, number)})
	}
	return directives
}

// alias returns the key for one duplicate of an identity. The NUL keeps it from clashing with a real key.
func alias(identity string, number int) string { return fmt.Sprintf("%s\x00%d", identity, number) }

// restore replaces the aliases in the object with the original keys.
func (u uniqueKeys) restore(object map[string]any) {
	u.kind.eachKeyedList(object, func(items []any, key string) []any {
		for _, item := range mappingsIn(items) {
			if name, isText := item[key].(string); isText && u.originals[name] != nil {
				item[key] = u.originals[name]
			}
		}
		return nil
	})
}

// mappingsIn returns those of a list's items that are mappings, without copying them.
func mappingsIn(items []any) (mappings []map[string]any) {
	for _, item := range items {
		if mapping, isMapping := item.(map[string]any); isMapping {
			mappings = append(mappings, mapping)
		}
	}
	return mappings
}
