package apply

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// SetIDLabel is the label of the object that records a Kubernetes ApplySet (KEP-3659). It holds the set's ID.
const SetIDLabel = "applyset.kubernetes.io/id"

// IsSetParent reports whether the object records an ApplySet, whichever tool manages that set.
func IsSetParent(object metav1.Object) bool { return object.GetLabels()[SetIDLabel] != "" }

// merge sends the definition itself as a patch. It tries the next patch type only if the server does not support this one: a
// JSON merge replaces whole lists, so it is no substitute for a strategic merge that was rejected.
func (a *Applier) merge(ctx context.Context, it *Item, opts writeOptions) (after *unstructured.Unstructured, err error) {
	type patchKey struct {
		resource  schema.GroupVersionResource
		patchType types.PatchType
	}
	patchTypes := a.PatchTypes
	if len(patchTypes) == 0 {
		patchTypes = []types.PatchType{types.StrategicMergePatchType, types.MergePatchType}
	}
	for i, patchType := range patchTypes {
		key := patchKey{it.Resource.GroupVersionResource, patchType}
		if _, known := a.unsupported.Load(key); known && i < len(patchTypes)-1 {
			continue
		}
		after, err = a.mergeAs(ctx, it, patchType, opts)
		if !apierrors.IsUnsupportedMediaType(err) {
			break
		}
		a.unsupported.Store(key, true)
	}
	return after, err
}

// mergeAs sends the definition as a patch of one type. A strategic merge of lists with duplicate keys is computed here, and
// sent as a JSON merge.
func (a *Applier) mergeAs(ctx context.Context, it *Item, patchType types.PatchType, opts writeOptions) (*unstructured.Unstructured, error) {
	desired := a.withLiveFields(it.Definition, it.Live).Object
	if len(a.ExactFields) > 0 && IsSetParent(it.Live) {
		return nil, errors.New("it is the parent of a set that a task prunes, whose record would be lost: choose another name")
	}
	for _, name := range a.ExactFields {
		if dropOtherKeys(desired, it.Live.Object, name) && a.KeepKeys != nil {
			return nil, a.KeepKeys
		}
	}
	rules, builtIn := mergeRulesFor(it.Definition)
	if patchType != types.StrategicMergePatchType || !builtIn || !hasDuplicateKeys(rules, desired, it.Live.Object) {
		return a.patch(ctx, it, patchType, desired, opts)
	}
	patch, err := mergeWithDuplicates(nil, desired, it.Live.Object, rules)
	if err != nil {
		return nil, err
	}
	opts.precondition = true
	return a.patch(ctx, it, types.MergePatchType, patch, opts)
}

// dropOtherKeys adds a null to the patch's top-level mapping of this name for each key that only the live object has. It
// reports whether there was such a key.
func dropOtherKeys(patch, live map[string]any, name string) (dropsAny bool) {
	existing, _ := live[name].(map[string]any)
	given, _ := patch[name].(map[string]any)
	entries := map[string]any{}
	for key := range existing {
		entries[key] = nil
	}
	maps.Copy(entries, given)
	if len(entries) > 0 {
		patch[name] = entries
	}
	return len(entries) > len(given)
}

// mergePatch returns the JSON merge patch that turns one object into another.
func mergePatch(from, to map[string]any) ([]byte, error) {
	before, err := json.Marshal(from)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(to)
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}
