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
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// Size is a count of replicas to set, and the conditions for setting it.
type Size struct {
	Replicas  int64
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

// showsCount is true where the object itself is known to hold the count, which saves a request.
func (e Editor) showsCount() bool {
	return e.Resource.Group == "" || e.Resource.Group == "apps" || e.IsJob()
}

// Scale sets the count of each selected object, and waits with waiter, unless that is nil. It also says how many objects it found.
// An object that does not meet the size's conditions gets a warning and SkipAction.
func (e Editor) Scale(ctx context.Context, s query.Selection, size Size, waiter *ready.Waiter) (changes apply.ChangeSet, found int, err error) {
	if !e.IsJob() && !slices.Contains(e.Resource.Subresources, "scale") {
		return nil, 0, notice.WithHint(fmt.Errorf("Cannot perform scale on resource of kind %s", e.Resource.Kind), "It has no scale subresource.")
	}
	if err := e.checkScope("scale", s); err != nil {
		return nil, 0, err
	}
	objects, err := e.list(ctx, s)
	if err == nil && len(objects) == 0 && s.Name != "" {
		err = errors.New("it was not found (404 NotFound)")
	}
	if err != nil {
		return nil, 0, apply.Failure("retrieve requested", strings.TrimSpace(e.Resource.Kind+" "+path.Join(s.Namespace, s.Name)), err, "")
	}
	changes = apply.Each(ctx, objects, size.ContinueOnError, func(object *unstructured.Unstructured) *apply.Change { return e.scale(ctx, object, size) })
	if waiter != nil && !e.DryRun && !e.IsJob() {
		awaited := changes.Where(func(c *apply.Change) bool { return c.Changed && c.Err == nil })
		awaited.Await(ctx, waiter.Scaled)
		for _, c := range awaited.Failed() {
			c.Err = fmt.Errorf("Resource scaling timed out or failed: %w", c.Err)
		}
	}
	return changes, len(objects), nil
}

// scale sets the count of an object that was just read. After a dry run, a built-in kind shows the new count.
func (e Editor) scale(ctx context.Context, object *unstructured.Unstructured, size Size) *apply.Change {
	scaled := &apply.Change{Resource: e.Resource, Object: object, Action: apply.PatchAction, After: e.counted(size.Replicas)}
	var version, unmet string
	edit := e.edit(object)
	edit.Done = func(ctx context.Context, live *unstructured.Unstructured, lost bool) (bool, error) {
		count, current, err := e.count(ctx, live)
		scaled.Object, version = live, current
		if scaled.Changed = lost && err == nil && count == size.Replicas; scaled.Changed || err != nil {
			return scaled.Changed, err
		}
		scaled.Before, unmet = e.counted(count), size.unmet(count, version)
		return unmet != "" || count == size.Replicas, nil
	}
	edit.Send = func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return nil, e.setCount(ctx, scaled, size.Replicas, version)
	}
	if _, _, err := edit.Run(ctx, object); err != nil {
		scaled.Err = apply.Failure("scale", scaled.Title(), err, e.remedy(err))
	} else if unmet != "" {
		scaled.Action = apply.SkipAction
		notice.WarnFirst(ctx, "%s for object kind=%s name=%s namespace=%s.", unmet, e.Resource.Kind, object.GetName(), object.GetNamespace())
	}
	return scaled
}

func (e Editor) counted(count int64) map[string]any {
	return map[string]any{"spec": map[string]any{e.countField(): count}}
}

func (s Size) unmet(count int64, version string) string {
	switch {
	case s.IfVersion != "" && s.IfVersion != version:
		return fmt.Sprintf("expected resource version %s does not match with actual %s", s.IfVersion, version)
	case s.IfCount != nil && *s.IfCount != count:
		return fmt.Sprintf("current replicas %d does not match with actual %d", *s.IfCount, count)
	}
	return ""
}

func (e Editor) count(ctx context.Context, object *unstructured.Unstructured) (count int64, version string, err error) {
	if !e.showsCount() {
		if object, err = e.Client.Objects(e.Resource, object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{}, "scale"); err != nil {
			return 0, "", err
		}
	}
	return nested.Number(object.Object, "spec", e.countField()), object.GetResourceVersion(), nil
}

func (e Editor) setCount(ctx context.Context, scaled *apply.Change, count int64, version string) error {
	body := e.counted(count)
	body["metadata"] = map[string]any{"resourceVersion": version}
	if e.IsJob() {
		job, err := e.patch(ctx, scaled.Object, types.MergePatchType, body)
		if err == nil {
			scaled.Object, scaled.Changed = job, true
		}
		return err
	}
	if _, err := e.patch(ctx, scaled.Object, types.MergePatchType, body, "scale"); err != nil {
		return err
	}
	scaled.Changed = true
	if e.DryRun && e.showsCount() {
		return unstructured.SetNestedField(scaled.Object.Object, count, "spec", "replicas")
	}
	live, err := e.reread(ctx, scaled.Object)
	if err != nil {
		return fmt.Errorf("it was scaled, but could not be read afterwards: %w", err)
	}
	scaled.Object = live
	return nil
}

func (e Editor) remedy(err error) string {
	if name := e.Resource.Resource; apierrors.IsForbidden(err) && strings.Contains(err.Error(), `resource "`+name+`/scale"`) {
		return fmt.Sprintf("This user may read %s, but a rule for %[1]s does not cover %[1]s/scale.", name)
	}
	return ""
}
