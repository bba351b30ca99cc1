package apply

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict"
)

// isNoOp reports whether a patch is sure to leave the item's live object as it is, so that it need not be sent. It judges the
// request's body. It knows none of the server's defaults, so false only means that the server has to tell.
func (a *Applier) isNoOp(it *Item, patchType types.PatchType, data []byte) bool {
	var patch map[string]any
	if !a.canJudgeLocally(it) || utiljson.Unmarshal(data, &patch) != nil {
		return false
	}
	// Generated manifests have a null here, which the server ignores.
	if metadata, _ := patch["metadata"].(map[string]any); metadata["creationTimestamp"] == nil {
		delete(metadata, "creationTimestamp")
	}
	kind, _ := mergeRulesFor(it.Definition)
	live := withoutManagedFields(it.Live.Object)
	switch patchType {
	case types.MergePatchType:
		return storesSame(kind, jsonMerged(live, patch), live, patch)
	case types.StrategicMergePatchType:
		if cluster.IsBuiltIn(it.Resource.Group) {
			return storesSame(kind, strategicMerged(kind, live, patch), live, patch)
		}
		// A custom kind rejects a strategic merge, so what counts is the JSON merge that follows. An aggregated API may accept it,
		// but lists that a JSON merge leaves alone are equal, and then a strategic merge leaves them alone too.
		triesJSONMerge := len(a.PatchTypes) == 0 || slices.Contains(a.PatchTypes, types.MergePatchType)
		return triesJSONMerge && storesSame(kind, jsonMerged(live, patch), live, patch)
	case types.ApplyPatchType:
		// A CRD may have changed how a list or mapping merges since managedFields was written, and a read does not show that.
		return cluster.IsBuiltIn(it.Resource.Group) && isAppliedAlready(kind, patch, it.Live, a.Manager)
	default:
		return false
	}
}

// canJudgeLocally reports whether the item's live object is all that decides the outcome of a patch.
func (a *Applier) canJudgeLocally(it *Item) bool {
	if it.Live == nil || a.Subresource != "" || !slices.Contains(it.Resource.Verbs, "patch") {
		return false
	}
	kind := quirks.Of(it.Definition)
	switch {
	case kind.Proxy || kind.Embedded: // A write goes to another object.
		return false
	case it.Live.GetDeletionTimestamp() != nil: // Any write may finish the deletion.
		return false
	case it.needsChangedCRD(): // The read may have been served under the old schema.
		return false
	}
	return !predict.Of(a.Client).Predicts(it.Resource.GroupResource(), it.Live)
}

// withoutManagedFields returns an object without its managedFields. It shares all other values with its argument.
func withoutManagedFields(object map[string]any) map[string]any {
	object = maps.Clone(object)
	metadata, _ := object["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	delete(metadata, "managedFields")
	object["metadata"] = metadata
	return object
}

// jsonMerged returns the result of a JSON merge patch (RFC 7386). It shares values with both arguments, and modifies neither.
func jsonMerged(live, patch map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, live)
	for field, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(merged, field)
		case map[string]any:
			existing, _ := live[field].(map[string]any)
			merged[field] = jsonMerged(existing, value)
		default:
			merged[field] = value
		}
	}
	return merged
}

// strategicMerged returns the result of a strategic merge patch, or nil if the patch is malformed. It modifies neither argument.
func strategicMerged(kind rules, live, patch map[string]any) (merged map[string]any) {
	// The library panics on a malformed definition.
	defer func() {
		if recover() != nil {
			merged = nil
		}
	}()
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(runtime.DeepCopyJSON(live), runtime.DeepCopyJSON(patch), kind)
	if err != nil {
		return nil
	}
	return merged
}

// storesSame reports whether the server would store the result of a patch exactly as the live object is.
func storesSame(kind rules, merged, live, patch map[string]any) bool {
	// A null in stringData is dropped by some versions of the server, and is an empty text to others.
	// A value of data that stringData overrides is still checked by the server.
	for key, text := range nested.Map(patch, "stringData") {
		if text == nil || nested.Value(patch, "data", key) != nil {
			return false
		}
	}
	return merged != nil && sameValue(kind, foldStringData(merged), live)
}

// sameValue reports whether the server would store a given value as the live one. They must be equal, but for a quantity's spelling.
func sameValue(r rules, given, live any) bool {
	switch given := given.(type) {
	case map[string]any:
		fields, isMapping := live.(map[string]any)
		if !isMapping || len(fields) != len(given) {
			return false
		}
		for field, value := range given {
			existing, exists := fields[field]
			if !exists || !reflect.DeepEqual(value, existing) && !sameValue(r.ofField(field, value), value, existing) {
				return false
			}
		}
		return true
	case []any:
		items, isList := live.([]any)
		return isList && slices.EqualFunc(given, items, func(a, b any) bool { return sameValue(r, a, b) })
	}
	return reflect.DeepEqual(given, live) || r.isQuantity() && isStoredAs(given, live)
}

// isStoredAs reports whether a quantity, such as 0.5, has the live spelling once the server has parsed it, such as 500m.
func isStoredAs(given, live any) bool {
	var quantity resource.Quantity
	text, err := utiljson.Marshal(given)
	return given != nil && err == nil && quantity.UnmarshalJSON(text) == nil && live == quantity.String()
}
