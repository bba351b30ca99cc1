package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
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
	before := templateOf(live)
	edit := e.edit(live)
	edit.Done = func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
		now := templateOf(live)
		if reflect.DeepEqual(now, before) {
			return false, nil
		} else if reflect.DeepEqual(now, plan.target.template) {
			return true, nil
		}
		return false, errors.New("its pod template was changed during the task; look at its history before trying again")
	}
	edit.Send = func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		patchType, body := e.rollbackPatch(plan, live.GetResourceVersion())
		return e.patch(ctx, live, patchType, body)
	}
	live, written, err := edit.Run(ctx, live)
	if err != nil {
		return RolledBack{}, apply.Failure("roll back", apply.Title(plan.Object), err, "")
	}
	_, body := e.rollbackPatch(plan, "")
	return RolledBack{Object: live, Changed: written && !reflect.DeepEqual(templateOf(live), before), Patch: body}, nil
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
