package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"kubeplay/internal/cluster"
	"kubeplay/internal/pause"
)

// maxRepeats bounds the tries that follow a lost answer.
const maxRepeats = 4

// patchByOperations looks at the object after a lost answer, since operations may not be carried out twice.
// Every try is pinned to a version that lacks their work, so at most one lands, however late.
func (a *Applier) patchByOperations(ctx context.Context, it *item, how write) (*unstructured.Unstructured, error) {
	how.pinned = how.pinned && it.live.GetResourceVersion() != ""
	ctx, maybeActed := cluster.WithRetryWatch(ctx)
	after, lost := a.sendOperations(ctx, it, it.live, how)
	if lost == nil || !maybeActed() || !how.pinned {
		return after, lost
	}
	for repeat := 1; repeat <= maxRepeats; repeat++ {
		_ = pause.For(ctx, time.Duration(repeat)*100*time.Millisecond)
		now, err := a.objects(it).Get(ctx, it.Wanted.GetName(), metav1.GetOptions{}, a.Subresource.path()...)
		if err != nil || now.GetUID() != it.live.GetUID() {
			break
		}
		if a.differs(it, it.live, now) {
			if expected, err := replay(it.live, a.Operations); err == nil && !a.differs(it, expected, now) {
				return now, nil
			}
			break
		}
		if after, err := a.sendOperations(ctx, it, now, how); err == nil {
			return after, nil
		}
	}
	return nil, lost
}

func (a *Applier) sendOperations(ctx context.Context, it *item, live *unstructured.Unstructured, how write) (*unstructured.Unstructured, error) {
	operations := []map[string]any{}
	if how.pinned {
		operations = append(operations, map[string]any{"op": "replace", "path": "/metadata/resourceVersion", "value": live.GetResourceVersion()})
	}
	data, err := json.Marshal(append(operations, a.Operations...))
	if err != nil {
		return nil, err
	}
	after, err := a.objects(it).Patch(ctx, it.Wanted.GetName(), types.JSONPatchType, data, metav1.PatchOptions{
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
		if document, err = patch.Apply(document); err != nil {
			return nil, fmt.Errorf("operation %d (%v %v) does not hold for the live object", i+1, operation["op"], operation["path"])
		}
	}
	patched := &unstructured.Unstructured{}
	return patched, utiljson.Unmarshal(document, &patched.Object)
}
