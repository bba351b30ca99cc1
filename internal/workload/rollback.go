package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
)

// Rollback is one object's way back to a revision.
type Rollback struct {
	Object *unstructured.Unstructured
	// NoHistory is true if the object has no earlier revision.
	NoHistory bool

	target *revision
	// asked is the number by which the target was chosen, or 0.
	asked int64
}

// RolledBack is what became of one object.
type RolledBack struct {
	Object  *unstructured.Unstructured
	Changed bool
	// Patch is nil if none was called for.
	Patch any
}

// PlanRollback finds the revision of that number, or the previous one for 0. It writes nothing.
func (e Editor) PlanRollback(ctx context.Context, object *unstructured.Unstructured, number int64) (Rollback, error) {
	if !e.hasHistory() {
		return Rollback{}, fmt.Errorf("Cannot perform rollback on resource of kind %s", e.Resource.Kind)
	}
	all, err := e.history(ctx, object)
	target := all.previous()
	if err == nil && number != 0 {
		target, err = all.numbered(number)
	}
	if err != nil {
		return Rollback{}, apply.Failure("roll back", apply.Title(object), err, "")
	}
	return Rollback{Object: object, NoHistory: target == nil, target: target, asked: number}, nil
}

// RollBack restores the planned pod template. A retry keeps that target, so it never goes back twice.
func (e Editor) RollBack(ctx context.Context, plan Rollback) (RolledBack, error) {
	live := plan.Object
	if plan.NoHistory || plan.target.current {
		return RolledBack{Object: live}, nil
	}
	writing, maybeActed := cluster.WithRetryWatch(ctx)
	before, changed := templateOf(live), false
	err := retry.RetryOnConflict(conflictBackoff, func() error {
		patchType, body := e.rollbackPatch(plan, live.GetResourceVersion())
		after, refusal := e.patch(writing, live, patchType, body)
		if refusal == nil {
			live, changed = after, !reflect.DeepEqual(templateOf(after), before)
		}
		// A JSON patch whose answer is lost is not sent again, so only the object can say what became of it.
		if refusal == nil || !apierrors.IsConflict(refusal) && !maybeActed() {
			return refusal
		}
		var err error
		if live, err = e.reread(ctx, live); err != nil {
			return err
		}
		switch now := templateOf(live); {
		case reflect.DeepEqual(now, before):
			return refusal
		case reflect.DeepEqual(now, plan.target.template):
			changed = maybeActed()
			return nil
		}
		return errors.New("its pod template was changed during the task; look at its history before trying again")
	})
	if err != nil {
		return RolledBack{}, apply.Failure("roll back", apply.Title(plan.Object), err, "")
	}
	_, body := e.rollbackPatch(plan, "")
	return RolledBack{Object: live, Changed: changed, Patch: body}, nil
}

// rollbackPatch is pinned to the resourceVersion, if one is given.
func (e Editor) rollbackPatch(plan Rollback, version string) (types.PatchType, any) {
	if e.isDeployment() {
		steps := []any{map[string]any{"op": "replace", "path": "/spec/template", "value": plan.target.template}}
		if version != "" {
			steps = append(steps, map[string]any{"op": "replace", "path": "/metadata/resourceVersion", "value": version})
		}
		return types.JSONPatchType, steps
	}
	template := maps.Clone(plan.target.template)
	template["$patch"] = "replace"
	body, metadata := map[string]any{"spec": map[string]any{"template": template}}, map[string]any{}
	if version != "" {
		metadata["resourceVersion"] = version
	}
	if plan.asked != 0 {
		metadata["annotations"] = map[string]any{restoredKey: fmt.Sprintf("%d=%s", plan.asked, plan.target.name)}
	}
	if len(metadata) > 0 {
		body["metadata"] = metadata
	}
	return types.StrategicMergePatchType, body
}
