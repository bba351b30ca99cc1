package apply

import (
	"context"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

func (a *Applier) patchByOperations(ctx context.Context, it *item, how write) (*unstructured.Unstructured, error) {
	operations := []map[string]any{}
	if version := it.live.GetResourceVersion(); how.pinned && version != "" {
		operations = append(operations, map[string]any{"op": "replace", "path": "/metadata/resourceVersion", "value": version})
	}
	data, err := json.Marshal(append(operations, a.Operations...))
	if err != nil {
		return nil, err
	}
	after, err := a.objects(it).Patch(ctx, it.Wanted.GetName(), types.JSONPatchType, data, metav1.PatchOptions{
		DryRun: DryRunOption(how.dryRun), FieldManager: FieldManager, FieldValidation: a.fieldValidation(),
	}, a.Subresource.path()...)
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		if cause := failingOperation(it.live, a.Operations); cause != "" {
			return nil, fmt.Errorf("%s: %w", cause, err)
		}
	}
	return after, err
}

// failingOperation replays a refused patch, since the server does not say which operation failed.
func failingOperation(live *unstructured.Unstructured, operations []map[string]any) string {
	document, err := json.Marshal(live.Object)
	if err != nil {
		return ""
	}
	for i, operation := range operations {
		data, _ := json.Marshal([]any{operation}) // The whole patch was encoded a moment ago.
		patch, err := jsonpatch.DecodePatch(data)
		if err != nil {
			return fmt.Sprintf("operation %d is malformed: it needs an op, a path, and a value or from as its op asks", i+1)
		}
		// The library's own words may quote a value.
		if document, err = patch.Apply(document); err != nil {
			return fmt.Sprintf("operation %d (%v %v) does not hold for the live object", i+1, operation["op"], operation["path"])
		}
	}
	return ""
}
