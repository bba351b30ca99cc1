package apply

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

var errMalformed = errors.New("the definition cannot be merged with the live object: a list holds items of the wrong type; the validate option names it")

// rules says how the lists of a built-in kind merge. The zero value stands for a field that this program's
// types do not know, a typo or a newer server's, where lists are replaced and the server has the last word.
type rules struct {
	known strategicpatch.LookupPatchMeta
}

func mergeRules(object *unstructured.Unstructured) (found rules, builtIn bool) {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return rules{}, false
	}
	known, err := strategicpatch.NewPatchMetaFromStruct(typed)
	return rules{known: known}, err == nil
}

func (r rules) Name() string { return "built-in kind" }

func (r rules) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return r.descend(strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct, key)
}

func (r rules) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return r.descend(strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice, key)
}

type lookUp func(strategicpatch.LookupPatchMeta, string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error)

func (r rules) descend(find lookUp, key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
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

// eachKeyedList calls visit for each list in the object that has a merge key. A result that is not nil replaces the list.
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
