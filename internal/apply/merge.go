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

// merge patches with the definition itself. The next patch type is tried only if the server does not
// support this one: a JSON merge replaces whole lists, so it is no substitute for a refused strategic merge.
func (a *Applier) merge(ctx context.Context, it *Item, how write) (after *unstructured.Unstructured, err error) {
	type refusal struct {
		resource  schema.GroupVersionResource
		patchType types.PatchType
	}
	patchTypes := a.PatchTypes
	if len(patchTypes) == 0 {
		patchTypes = []types.PatchType{types.StrategicMergePatchType, types.MergePatchType}
	}
	for i, patchType := range patchTypes {
		key := refusal{it.Resource.GroupVersionResource, patchType}
		if _, known := a.unsupported.Load(key); known && i < len(patchTypes)-1 {
			continue
		}
		after, err = a.mergeAs(ctx, it, patchType, how)
		if !apierrors.IsUnsupportedMediaType(err) {
			break
		}
		a.unsupported.Store(key, true)
	}
	return after, err
}

func (a *Applier) mergeAs(ctx context.Context, it *Item, patchType types.PatchType, how write) (*unstructured.Unstructured, error) {
	wanted := a.toSend(it.Definition, it.Live).Object
	if len(a.ExactFields) > 0 && IsSetParent(it.Live) {
		return nil, errors.New("it is the parent of a set that a task prunes, whose record would be lost: choose another name")
	}
	for _, name := range a.ExactFields {
		if dropOtherKeys(wanted, it.Live.Object, name) && a.KeepKeys != nil {
			return nil, a.KeepKeys
		}
	}
	rules, builtIn := mergeRules(it.Definition)
	if patchType != types.StrategicMergePatchType || !builtIn || !hasDuplicateKeys(rules, wanted, it.Live.Object) {
		return a.patch(ctx, it, patchType, wanted, how)
	}
	patch, err := mergeWithDuplicates(nil, wanted, it.Live.Object, rules)
	if err != nil {
		return nil, err
	}
	return a.patch(ctx, it, types.MergePatchType, patch, write{dryRun: how.dryRun, pinned: true})
}

func dropOtherKeys(patch, live map[string]any, name string) (dropsAny bool) {
	held, _ := live[name].(map[string]any)
	given, _ := patch[name].(map[string]any)
	entries := map[string]any{}
	for key := range held {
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
