package apply

import (
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// errMalformed stands for a panic of the merge library.
var errMalformed = errors.New("the definition cannot be merged with the live object: " +
	"a list holds items of the wrong type; the validate option names it")

// rules says how the lists of a built-in kind merge. It is a strategicpatch.LookupPatchMeta that never fails: the zero value
// stands for a field that our Go types lack, such as a typo or a newer server's field. Lists below such a field are replaced
// whole, and the server validates it.
type rules struct {
	known strategicpatch.LookupPatchMeta
}

// mergeRulesFor returns the rules for the object's kind, and whether that kind is built in.
func mergeRulesFor(object *unstructured.Unstructured) (found rules, builtIn bool) {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return rules{}, false
	}
	known, err := strategicpatch.NewPatchMetaFromStruct(typed)
	return rules{known: known}, err == nil
}

// Name implements strategicpatch.LookupPatchMeta.
func (r rules) Name() string { return "built-in kind" }

// LookupPatchMetadataForStruct implements strategicpatch.LookupPatchMeta.
func (r rules) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return r.descend(strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct, key)
}

// LookupPatchMetadataForSlice implements strategicpatch.LookupPatchMeta.
func (r rules) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return r.descend(strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice, key)
}

// lookup is one of the two lookup methods of strategicpatch.LookupPatchMeta.
type lookup func(strategicpatch.LookupPatchMeta, string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error)

// descend returns the rules for a field, or the zero rules if the field is unknown.
func (r rules) descend(find lookup, key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if r.known != nil {
		if known, meta, err := find(r.known, key); err == nil {
			return rules{known: known}, meta, nil
		}
	}
	return rules{}, strategicpatch.PatchMeta{}, nil
}

// ofMapping returns the rules for the mapping in a field.
func (r rules) ofMapping(field string) rules {
	below, _, _ := r.LookupPatchMetadataForStruct(field)
	return below.(rules)
}

// ofList returns the rules for the items of the list in a field, and their merge key. That is "" if the list is replaced whole.
func (r rules) ofList(field string) (items rules, key string) {
	below, meta, _ := r.LookupPatchMetadataForSlice(field)
	return below.(rules), meta.GetPatchMergeKey()
}

// ofField returns the rules for the value of a field, or for its items if the value is a list.
func (r rules) ofField(field string, value any) rules {
	if _, isList := value.([]any); isList {
		items, _ := r.ofList(field)
		return items
	}
	// The library looks only into structs.
	if known, _ := r.known.(strategicpatch.PatchMetaFromStruct); known.T != nil && known.T.Kind() == reflect.Map {
		return rules{known: strategicpatch.PatchMetaFromStruct{T: known.T.Elem()}}
	}
	return r.ofMapping(field)
}

// mergesList reports whether the list in a field is known to be merged item by item.
func (r rules) mergesList(field string) bool {
	_, meta, _ := r.LookupPatchMetadataForSlice(field)
	return slices.Contains(meta.GetPatchStrategies(), "merge")
}

// isQuantity reports whether the rules are those of a quantity, such as a container's memory limit.
func (r rules) isQuantity() bool {
	known, _ := r.known.(strategicpatch.PatchMetaFromStruct)
	return known.T == reflect.TypeFor[resource.Quantity]() || known.T == reflect.TypeFor[*resource.Quantity]()
}

// eachKeyedList calls visit for each list in the object that has a merge key, inner lists first.
// If visit returns a list that is not nil, that list replaces the visited one in the object.
func (r rules) eachKeyedList(object map[string]any, visit func(items []any, key string) []any) {
	if r.known == nil {
		return
	}
	for field, value := range object {
		switch value := value.(type) {
		case map[string]any:
			r.ofMapping(field).eachKeyedList(value, visit)
		case []any:
			below, key := r.ofList(field)
			for _, item := range mappingsIn(value) {
				below.eachKeyedList(item, visit)
			}
			if key == "" {
				continue
			}
			if replaced := visit(value, key); replaced != nil {
				object[field] = replaced
			}
		}
	}
}
