package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"kubeplay/internal/apply/quirks"
)

// showsOperations tells from the live object whether a patch that got no answer was carried out on sentOn.
// Operations may not be carried out twice, so an object that shows neither outcome is an error.
func (a *Applier) showsOperations(it *Item, sentOn *unstructured.Unstructured) (bool, error) {
	if it.Live.GetUID() == sentOn.GetUID() {
		if !a.differs(it, sentOn, it.Live) {
			return false, nil
		}
		if expected, err := replay(sentOn, a.Operations); err == nil && !a.differs(it, expected, it.Live) {
			return true, nil
		}
	}
	return false, errors.New("the object is neither as it was nor as the patch alone would leave it")
}

func (a *Applier) patchByOperations(ctx context.Context, it *Item, how write) (*unstructured.Unstructured, error) {
	live := it.Live
	operations := []map[string]any{}
	if how.pinned && live.GetResourceVersion() != "" {
		operations = append(operations, map[string]any{"op": "replace", "path": "/metadata/resourceVersion", "value": live.GetResourceVersion()})
	}
	more, err := a.moreOperations(live)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(slices.Concat(operations, a.Operations, more))
	if err != nil {
		return nil, err
	}
	after, err := a.objects(it).Patch(ctx, it.Definition.GetName(), types.JSONPatchType, data, metav1.PatchOptions{
		DryRun: DryRunOption(how.dryRun), FieldManager: FieldManager, FieldValidation: a.fieldValidation(),
	}, a.Subresource.path()...)
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		// The server does not say which operation failed.
		if _, cause := replay(live, a.Operations); cause != nil {
			return nil, fmt.Errorf("%w: %w", cause, err)
		}
	}
	return after, err
}

// moreOperations returns what the kind needs after the task's own operations, for them to take effect.
func (a *Applier) moreOperations(live *unstructured.Unstructured) ([]map[string]any, error) {
	kind := quirks.Of(live)
	if !kind.CompletesPatches() {
		return nil, nil
	}
	patched, err := replay(live, a.Operations)
	if err != nil {
		return nil, nil //nolint:nilerr // The server rejects them too, and playbooks match its words.
	}
	return kind.MoreOperations(patched, live)
}

// replay carries the operations out on a copy of the object.
func replay(live *unstructured.Unstructured, operations []map[string]any) (*unstructured.Unstructured, error) {
	document, err := json.Marshal(live.Object)
	if err != nil {
		return nil, err
	}
	for i, operation := range operations {
		data, _ := json.Marshal([]any{operation}) // The whole patch was encoded a moment ago.
		patch, err := jsonpatch.DecodePatch(data)
		if err != nil {
			return nil, fmt.Errorf("operation %d is malformed: it needs an op, a path, and a value or from as its op asks", i+1)
		}
		// The library's own words may quote a value.
		document, err = patch.Apply(document)
		if err != nil {
			return nil, fmt.Errorf("operation %d (%v %v) does not hold for the live object", i+1, operation["op"], operation["path"])
		}
	}
	patched := &unstructured.Unstructured{}
	return patched, utiljson.Unmarshal(document, &patched.Object)
}
