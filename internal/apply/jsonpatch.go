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

// operationsApplied reports whether the live object shows a JSON patch that was sent on sentOn, and whose response was lost.
// The operations must not be applied twice, so an object that shows neither outcome is an error.
func (a *Applier) operationsApplied(it *Item, sentOn *unstructured.Unstructured) (bool, error) {
	if it.Live.GetUID() == sentOn.GetUID() {
		if !a.differs(it, sentOn, it.Live) {
			return false, nil
		}
		if expected, err := applyOperations(sentOn, a.Operations); err == nil && !a.differs(it, expected, it.Live) {
			return true, nil
		}
	}
	return false, errors.New("the object is neither as it was nor as the patch alone would leave it")
}

// patchByOperations sends the task's Operations as a JSON patch. If the server rejects it, the error names the operation at
// fault.
func (a *Applier) patchByOperations(ctx context.Context, it *Item, opts writeOptions) (*unstructured.Unstructured, error) {
	live := it.Live
	operations := []map[string]any{}
	if opts.precondition && live.GetResourceVersion() != "" {
		operations = append(operations, map[string]any{
			"op":    "replace",
			"path":  "/metadata/resourceVersion",
			"value": live.GetResourceVersion(),
		})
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
		DryRun: DryRunOption(opts.dryRun), FieldManager: FieldManager, FieldValidation: a.fieldValidation(),
	}, a.Subresource.path()...)
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		// The server does not say which operation failed.
		if _, cause := applyOperations(live, a.Operations); cause != nil {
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
	patched, err := applyOperations(live, a.Operations)
	if err != nil {
		return nil, nil //nolint:nilerr // The server rejects them too, and playbooks match its words.
	}
	return kind.MoreOperations(patched, live)
}

// applyOperations applies a JSON patch to a copy of the object, without the server.
func applyOperations(live *unstructured.Unstructured, operations []map[string]any) (*unstructured.Unstructured, error) {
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
		// The library's error is dropped, since it may quote a secret value.
		document, err = patch.Apply(document)
		if err != nil {
			return nil, fmt.Errorf("operation %d (%v %v) does not hold for the live object", i+1, operation["op"], operation["path"])
		}
	}
	patched := &unstructured.Unstructured{}
	return patched, utiljson.Unmarshal(document, &patched.Object)
}
