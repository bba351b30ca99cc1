package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/nested"
)

// Size is a count of replicas to set, and the conditions for setting it.
type Size struct {
	Replicas  int64
	IfCount   *int64
	IfVersion string
}

// Scaled is what became of one object.
type Scaled struct {
	// Object is the object as last read. After a dry run, a built-in kind shows the new count.
	Object  *unstructured.Unstructured
	From    int64
	Changed bool
	// Unmet says which condition kept the object from being scaled.
	Unmet string
}

// IsJob reports whether the kind is Job, whose count is a limit on its pods and not a number to reach.
func (e Editor) IsJob() bool { return e.Resource.Group == "batch" && e.Resource.Kind == "Job" }

// CountField names the field under spec that scaling sets.
func (e Editor) CountField() string {
	if e.IsJob() {
		return "parallelism"
	}
	return "replicas"
}

// CheckScalable refuses a kind that has no count.
func (e Editor) CheckScalable() error {
	if e.IsJob() || slices.Contains(e.Resource.Subresources, "scale") {
		return nil
	}
	return fmt.Errorf("Cannot perform scale on resource of kind %s: it has no scale subresource", e.Resource.Kind)
}

// showsCount is true where the object itself is known to hold the count, which saves a request.
func (e Editor) showsCount() bool {
	return e.Resource.Group == "" || e.Resource.Group == "apps" || e.IsJob()
}

// Scale sets the count of an object that was just read. Changed holds also beside an error.
func (e Editor) Scale(ctx context.Context, object *unstructured.Unstructured, size Size) (Scaled, error) {
	scaled := Scaled{Object: object}
	var version string
	edit := e.edit(object)
	edit.Done = func(ctx context.Context, live *unstructured.Unstructured, lost bool) (bool, error) {
		count, current, err := e.count(ctx, live)
		scaled.Object, version = live, current
		if scaled.Changed = lost && err == nil && count == size.Replicas; scaled.Changed || err != nil {
			return scaled.Changed, err
		}
		scaled.From, scaled.Unmet = count, size.unmet(count, version)
		return scaled.Unmet != "" || count == size.Replicas, nil
	}
	edit.Send = func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return nil, e.setCount(ctx, &scaled, size.Replicas, version)
	}
	_, _, err := edit.Run(ctx, object)
	if err != nil {
		return scaled, apply.Failure("scale", apply.Title(object), err, e.wayOut(err))
	}
	return scaled, nil
}

func (s Size) unmet(count int64, version string) string {
	switch {
	case s.IfVersion != "" && s.IfVersion != version:
		return fmt.Sprintf("its resource version is %s, and resource_version is %s", version, s.IfVersion)
	case s.IfCount != nil && *s.IfCount != count:
		return fmt.Sprintf("it has %d replicas, and current_replicas is %d", count, *s.IfCount)
	}
	return ""
}

func (e Editor) count(ctx context.Context, object *unstructured.Unstructured) (count int64, version string, err error) {
	if !e.showsCount() {
		if object, err = e.Client.Objects(e.Resource, object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{}, "scale"); err != nil {
			return 0, "", err
		}
	}
	return nested.Number(object.Object, "spec", e.CountField()), object.GetResourceVersion(), nil
}

func (e Editor) setCount(ctx context.Context, scaled *Scaled, count int64, version string) error {
	body := map[string]any{"metadata": map[string]any{"resourceVersion": version}, "spec": map[string]any{e.CountField(): count}}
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

func (e Editor) wayOut(err error) string {
	if name := e.Resource.Resource; apierrors.IsForbidden(err) && strings.Contains(err.Error(), `resource "`+name+`/scale"`) {
		return fmt.Sprintf("This user may read %s, but a rule for %[1]s does not cover %[1]s/scale.", name)
	}
	return ""
}
