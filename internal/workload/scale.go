package workload

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/predict"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// Size is a count of replicas to set, and the conditions for setting it.
type Size struct {
	Replicas int64
	// IfCount and IfVersion, if set, are the count and the resourceVersion that an object must have now.
	IfCount   *int64
	IfVersion string
	// ContinueOnError goes on to the other objects after one has failed.
	ContinueOnError bool
}

// IsJob reports whether the kind is Job, whose count is a limit on its pods and not a number to reach.
func (e Editor) IsJob() bool { return e.Resource.Group == "batch" && e.Resource.Kind == "Job" }

// countField names the field under spec that scaling sets.
func (e Editor) countField() string {
	if e.IsJob() {
		return "parallelism"
	}
	return "replicas"
}

// hasCountInSpec reports whether the object itself is known to hold the count, which saves reading the scale subresource.
func (e Editor) hasCountInSpec() bool {
	return e.Resource.Group == "" || e.Resource.Group == "apps" || e.IsJob()
}

// CanScale reports whether the kind has a count that Scale can set.
func (e Editor) CanScale() bool {
	return e.IsJob() || slices.Contains(e.Resource.Subresources, "scale")
}

// Scalable is an object to scale, with the Editor of its kind.
type Scalable struct {
	Editor
	Object *unstructured.Unstructured
}

// FindScalable returns the selected objects. A name that is not found is an error.
func (e Editor) FindScalable(ctx context.Context, s query.Selection) ([]Scalable, error) {
	if !e.CanScale() {
		return nil, notice.WithHint(fmt.Errorf("Cannot perform scale on resource of kind %s", e.Resource.Kind),
			"It has no scale subresource.")
	}
	if err := e.checkScope("scale", s); err != nil {
		return nil, err
	}
	objects, err := e.list(ctx, s)
	if err == nil && len(objects) == 0 && s.Name != "" {
		err = errors.New("it was not found (404 NotFound)")
	}
	if err != nil {
		return nil, apply.Failure("retrieve requested", strings.TrimSpace(e.Resource.Kind+" "+path.Join(s.Namespace, s.Name)), err, "")
	}
	found := make([]Scalable, len(objects))
	for i, object := range objects {
		found[i] = Scalable{Editor: e, Object: object}
	}
	return found, nil
}

// Scale sets the count of each object, and then waits for all with waiter, unless that is nil.
// An object that does not meet the size's conditions gets a warning and SkipAction.
func Scale(ctx context.Context, targets []Scalable, size Size, waiter *ready.Waiter) apply.ChangeSet {
	changes := apply.Each(ctx, targets, size.ContinueOnError, func(target Scalable) *apply.Change {
		return target.scale(ctx, target.Object, size)
	})
	if waiter == nil {
		return changes
	}
	var awaited apply.ChangeSet
	for i, c := range changes {
		if c.Changed && c.Err == nil && !targets[i].DryRun && !targets[i].IsJob() {
			awaited = append(awaited, c)
		}
	}
	awaited.Await(ctx, waiter.Scaled)
	for _, c := range awaited.Failed() {
		c.Err = fmt.Errorf("Resource scaling timed out or failed: %w", c.Err)
	}
	return changes
}

// scale sets the replica count of an object that was just read. If a precondition in size is not met, it warns and skips the object.
// After a dry run, the returned object of a built-in kind shows the new count.
func (e Editor) scale(ctx context.Context, object *unstructured.Unstructured, size Size) *apply.Change {
	scaled := &apply.Change{Resource: e.Resource, Object: object, Action: apply.PatchAction, After: e.countPatch(size.Replicas)}
	var version, unmet string
	edit := e.edit(object)
	edit.Done = func(ctx context.Context, live *unstructured.Unstructured, lost bool) (bool, error) {
		count, current, err := e.count(ctx, live)
		scaled.Object = live
		version = current
		// After a lost response, the desired count means that our write arrived.
		scaled.Changed = lost && err == nil && count == size.Replicas
		if scaled.Changed || err != nil {
			return scaled.Changed, err
		}
		scaled.Before = e.countPatch(count)
		unmet = size.unmetCondition(count, version)
		return unmet != "" || count == size.Replicas, nil
	}
	edit.Send = func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return nil, e.setCount(ctx, scaled, size.Replicas, version)
	}
	if _, _, err := edit.Run(ctx, object); err != nil {
		scaled.Err = apply.Failure("scale", scaled.Title(), err, e.scaleHint(err))
	} else if unmet != "" {
		scaled.Action = apply.SkipAction
		notice.WarnFirst(ctx, "%s for object kind=%s name=%s namespace=%s.",
			unmet, e.Resource.Kind, object.GetName(), object.GetNamespace())
	}
	return scaled
}

// countPatch returns the part of an object that holds the count, for a patch or a diff.
func (e Editor) countPatch(count int64) map[string]any {
	return map[string]any{"spec": map[string]any{e.countField(): count}}
}

// unmetCondition describes the condition that an object with this count and resourceVersion fails, or returns "" if there is none.
func (s Size) unmetCondition(count int64, version string) string {
	switch {
	case s.IfVersion != "" && s.IfVersion != version:
		return fmt.Sprintf("expected resource version %s does not match with actual %s", s.IfVersion, version)
	case s.IfCount != nil && *s.IfCount != count:
		return fmt.Sprintf("current replicas %d does not match with actual %d", *s.IfCount, count)
	}
	return ""
}

// count returns the object's current count, with the resourceVersion at which it was read.
func (e Editor) count(ctx context.Context, object *unstructured.Unstructured) (count int64, version string, err error) {
	if !e.hasCountInSpec() {
		object, err = e.Client.Objects(e.Resource, object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{}, "scale")
		if err != nil {
			return 0, "", err
		}
	}
	return nested.Number(object.Object, "spec", e.countField()), object.GetResourceVersion(), nil
}

// setCount writes the count, with version as the resourceVersion precondition, and updates scaled's Object and Changed.
// A Job is patched itself, and any other kind through its scale subresource.
func (e Editor) setCount(ctx context.Context, scaled *apply.Change, count int64, version string) error {
	body := e.countPatch(count)
	body["metadata"] = map[string]any{"resourceVersion": version}
	if e.IsJob() {
		job, err := e.patch(ctx, scaled.Object, types.MergePatchType, body)
		if err == nil {
			scaled.Object = job
			scaled.Changed = true
		}
		return err
	}
	if _, err := e.patch(ctx, scaled.Object, types.MergePatchType, body, "scale"); err != nil {
		return err
	}
	scaled.Changed = true
	predict.Of(e.Client).Scaled(e.Resource, scaled.Object.GetNamespace(), scaled.Object.GetName(), count)
	if e.DryRun && e.hasCountInSpec() {
		return unstructured.SetNestedField(scaled.Object.Object, count, "spec", "replicas")
	}
	live, err := e.reread(ctx, scaled.Object)
	if err != nil {
		return fmt.Errorf("it was scaled, but could not be read afterwards: %w", err)
	}
	scaled.Object = live
	return nil
}

// scaleHint returns a hint if err forbids the scale subresource, which needs an RBAC rule of its own.
func (e Editor) scaleHint(err error) string {
	if name := e.Resource.Resource; apierrors.IsForbidden(err) && strings.Contains(err.Error(), `resource "`+name+`/scale"`) {
		return fmt.Sprintf("This user may read %s, but a rule for %[1]s does not cover %[1]s/scale.", name)
	}
	return ""
}
