package workload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/predict"
	"kubeplay/internal/query"
)

// rollbackPlan is the revision to restore for one object.
type rollbackPlan struct {
	object *unstructured.Unstructured
	// target is nil if the object has no earlier revision.
	target *revision
	// requested is the number by which the target was chosen, or 0.
	requested int64
}

// RollBack restores the pod template of each selected object from the revision of that number, or the previous one for 0.
// An object with no earlier revision gets a warning and SkipAction. patches has the patch for each object that called for one.
func (e Editor) RollBack(
	ctx context.Context, s query.Selection, number int64,
) (changes apply.ChangeSet, patches map[*apply.Change]any, err error) {
	if err := e.checkScope("roll back", s); err != nil {
		return nil, nil, err
	}
	objects, err := e.list(ctx, s)
	if errors.Is(err, errNoNamespace) {
		// A name with no namespace is an error only if some namespace has such an object.
		s.Resource = e.Resource
		if err := apply.ConfirmNoMatch(ctx, e.Client, s); err != nil {
			return nil, nil, apply.Failure("roll back", e.Resource.Kind+" "+s.Name, err, "Set namespace.")
		}
	} else if err != nil {
		return nil, nil, err
	}
	// All are planned first, so that a revision which one match lacks stops the task before any write.
	plans := make([]rollbackPlan, len(objects))
	for i, object := range objects {
		plans[i], err = e.planRollback(ctx, object, number)
		if err != nil {
			return nil, nil, err
		}
	}
	patches = map[*apply.Change]any{}
	return apply.Each(ctx, plans, false, func(plan rollbackPlan) *apply.Change {
		change := e.change("roll back", plan.object, plan.object, false, nil)
		if plan.target == nil {
			change.Action = apply.SkipAction
			notice.WarnFirst(ctx, "No rollout history found for resource %s/%s", e.Resource.Kind, plan.object.GetName())
		} else if !plan.target.current {
			change = e.restore(ctx, plan)
			_, patches[change] = e.rollbackPatch(plan, nil)
		}
		return change
	}), patches, nil
}

// planRollback reads an object's history, and chooses the revision with this number, or the previous one for 0.
func (e Editor) planRollback(ctx context.Context, object *unstructured.Unstructured, number int64) (rollbackPlan, error) {
	if !e.hasHistory() {
		return rollbackPlan{}, fmt.Errorf("Cannot perform rollback on resource of kind %s", e.Resource.Kind)
	}
	if predict.Of(e.Client).Changes(e.Resource.GroupResource(), object.GetNamespace(), object.GetName()) {
		return rollbackPlan{}, &predict.UnknownError{Reason: "The revisions of " + apply.Title(object) + " depend on earlier changes."}
	}
	all, err := e.history(ctx, object)
	target := all.previous()
	if err == nil && number != 0 {
		target, err = all.byNumber(number)
	}
	if err != nil {
		return rollbackPlan{}, apply.Failure("roll back", apply.Title(object), err, "")
	}
	return rollbackPlan{object: object, target: target, requested: number}, nil
}

// restore patches the workload back to the planned pod template, and gives the restored fields to its server-side apply manager,
// if it has one. A retry keeps the same target, so it never goes back twice. It fails if someone else has changed the template.
func (e Editor) restore(ctx context.Context, plan rollbackPlan) *apply.Change {
	before := templateOf(plan.object)
	edit := e.edit(plan.object)
	edit.Done = func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
		now := templateOf(live)
		if reflect.DeepEqual(now, before) {
			return false, nil
		}
		if reflect.DeepEqual(now, plan.target.template) {
			return true, nil
		}
		return false, errors.New("its pod template was changed during the task; look at its history before trying again")
	}
	edit.Send = func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		patchType, body := e.rollbackPatch(plan, live)
		return e.patch(ctx, live, patchType, body)
	}
	live, written, err := edit.Run(ctx, plan.object)
	changed := written && !reflect.DeepEqual(templateOf(live), before)
	if changed && err == nil && !e.DryRun {
		err = e.handOverFields(ctx, plan.object, live)
	}
	return e.change("roll back", plan.object, live, changed, err)
}

// handOverFields makes the workload's server-side apply manager, if it has one, the owner of the restored fields.
func (e Editor) handOverFields(ctx context.Context, before, after *unstructured.Unstructured) error {
	var patch json.RawMessage
	edit := e.edit(after)
	edit.Done = func(_ context.Context, live *unstructured.Unstructured, _ bool) (_ bool, err error) {
		patch, err = apply.HandOverRollback(before, live)
		return patch == nil, err
	}
	edit.Send = func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return e.patch(ctx, live, types.JSONPatchType, patch)
	}
	if _, _, err := edit.Run(ctx, after); err != nil {
		return fmt.Errorf("it was rolled back, but its next server-side apply will not own the restored fields: %w", err)
	}
	return nil
}

// rollbackPatch returns the patch that restores the template. With the live object, it also has a resourceVersion
// precondition, and updates the last-applied annotation. Without, it is the body that a result shows.
func (e Editor) rollbackPatch(plan rollbackPlan, live *unstructured.Unstructured) (types.PatchType, any) {
	var version, lastApplied string
	if live != nil {
		version = live.GetResourceVersion()
		lastApplied = apply.LastAppliedAfterRollback(live, plan.target.template)
	}
	if e.isDeployment() {
		steps := []any{map[string]any{"op": "replace", "path": "/spec/template", "value": plan.target.template}}
		if version != "" {
			steps = append(steps, map[string]any{"op": "replace", "path": "/metadata/resourceVersion", "value": version})
		}
		if lastApplied != "" {
			path := "/metadata/annotations/" + strings.ReplaceAll(corev1.LastAppliedConfigAnnotation, "/", "~1")
			steps = append(steps, map[string]any{"op": "replace", "path": path, "value": lastApplied})
		}
		return types.JSONPatchType, steps
	}
	template := maps.Clone(plan.target.template)
	template["$patch"] = "replace"
	body := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"template": template}}}
	body.SetResourceVersion(version)
	annotations := map[string]string{}
	if plan.requested != 0 {
		annotations[restoredAnnotation] = fmt.Sprintf("%d=%s", plan.requested, plan.target.name)
	}
	if lastApplied != "" {
		annotations[corev1.LastAppliedConfigAnnotation] = lastApplied
	}
	if len(annotations) > 0 {
		body.SetAnnotations(annotations)
	}
	return types.StrategicMergePatchType, body.Object
}
