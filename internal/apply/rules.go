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
	// byProtocol keys ports by portKey, which the documents must then carry.
	byProtocol bool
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
			if r.byProtocol && key == "ports" && meta.GetPatchMergeKey() != "" {
				meta.SetPatchMergeKey(portKey)
			}
			return rules{known: known, byProtocol: r.byProtocol}, meta, nil
		}
	}
	return rules{}, strategicpatch.PatchMeta{}, nil
}
