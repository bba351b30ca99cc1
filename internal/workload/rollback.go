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
	"kubeplay/internal/base/notice"
	"kubeplay/internal/query"
)

// rollback is one object's way back to a revision.
type rollback struct {
	object *unstructured.Unstructured
	// target is nil if the object has no earlier revision.
	target *revision
	// asked is the number by which the target was chosen, or 0.
	asked int64
}

// RollBack restores the pod template of each selected object from the revision of that number, or the previous one for 0.
// An object with no earlier revision gets a warning and SkipAction. patches has the patch for each object that called for one.
func (e Editor) RollBack(ctx context.Context, s query.Selection, number int64) (changes apply.ChangeSet, patches map[*apply.Change]any, err error) {
	if err := e.checkScope("roll back", s); err != nil {
		return nil, nil, err
	}
	objects, err := e.list(ctx, s)
	if errors.Is(err, errNoNamespace) {
		notice.Warn(ctx, "name finds no %s without namespace.", e.Resource.Kind)
	} else if err != nil {
		return nil, nil, err
	}
	// All are planned first, so that a revision which one match lacks stops the task before any write.
	plans := make([]rollback, len(objects))
	for i, object := range objects {
		if plans[i], err = e.planRollback(ctx, object, number); err != nil {
			return nil, nil, err
		}
	}
	patches = map[*apply.Change]any{}
	return apply.Each(ctx, plans, false, func(plan rollback) *apply.Change {
		change := e.change("roll back", plan.object, plan.object, false, nil)
		if plan.target == nil {
			change.Action = apply.SkipAction
			notice.WarnFirst(ctx, "No rollout history found for resource %s/%s", e.Resource.Kind, plan.object.GetName())
		} else if !plan.target.current {
			change = e.restore(ctx, plan)
			_, patches[change] = e.rollbackPatch(plan, "")
		}
		return change
	}), patches, nil
}

func (e Editor) planRollback(ctx context.Context, object *unstructured.Unstructured, number int64) (rollback, error) {
	if !e.hasHistory() {
		return rollback{}, fmt.Errorf("Cannot perform rollback on resource of kind %s", e.Resource.Kind)
	}
	all, err := e.history(ctx, object)
	target := all.previous()
	if err == nil && number != 0 {
		target, err = all.numbered(number)
	}
	if err != nil {
		return rollback{}, apply.Failure("roll back", apply.Title(object), err, "")
	}
	return rollback{object: object, target: target, asked: number}, nil
}

// restore writes the planned pod template. A retry keeps that target, so it never goes back twice.
func (e Editor) restore(ctx context.Context, plan rollback) *apply.Change {
	before, edit := templateOf(plan.object), e.edit(plan.object)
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
	live, written, err := edit.Run(ctx, plan.object)
	return e.change("roll back", plan.object, live, written && !reflect.DeepEqual(templateOf(live), before), err)
}

// rollbackPatch is pinned to the resourceVersion, if one is given.
func (e Editor) rollbackPatch(plan rollback, version string) (types.PatchType, any) {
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
