package apply

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
)

// Subresource is a part of an object that has an endpoint of its own. The empty one is the object itself.
type Subresource string

// The subresources.
const (
	Status              Subresource = "status"
	Scale               Subresource = "scale"
	Approval            Subresource = "approval"
	EphemeralContainers Subresource = "ephemeralcontainers"
	Resize              Subresource = "resize"
)

// path returns the segments that follow the object's name in a request.
func (s Subresource) path() []string {
	if s == "" {
		return nil
	}
	return []string{string(s)}
}

// field returns the path of the part of a definition that the subresource writes.
func (s Subresource) field() []string {
	switch s {
	case Status:
		return []string{"status"}
	case Scale:
		return []string{"spec", "replicas"}
	case Approval:
		return []string{"status", "conditions"}
	case EphemeralContainers:
		return []string{"spec", "ephemeralContainers"}
	case Resize:
		return []string{"spec"}
	}
	return nil
}

// Content returns the part of an object that counts for a change by a write to the subresource.
func (s Subresource) Content(object *unstructured.Unstructured) map[string]any {
	content := Content(object)
	switch {
	case object == nil || s == "" || s == EphemeralContainers || s == Resize:
	case s == Scale:
		replicas := nested.Number(object.Object, s.field()...) // The server leaves out a zero.
		content = map[string]any{"spec": map[string]any{"replicas": replicas}}
	case object.Object["status"] != nil:
		content["status"] = object.Object["status"]
	}
	return content
}

// checkSubresource rejects a write to a subresource that the server would fail with a bare "not found", or silently ignore.
func (a *Applier) checkSubresource(it *Item) error {
	s := a.Subresource
	switch {
	case s == "":
		return nil
	case !slices.Contains(it.Resource.Subresources, string(s)):
		return fmt.Errorf("the kind %s has no subresource %s. Leave the option out to write the object itself", it.Resource.Kind, s)
	case it.Definition.GetName() == "":
		return fmt.Errorf("subresource: %s needs the name of an object that exists", s)
	case a.Strategy == JSONPatch:
		return s.checkOperations(a.Operations)
	}
	if value, _, _ := unstructured.NestedFieldNoCopy(it.Definition.Object, s.field()...); value == nil {
		return fmt.Errorf("subresource: %s writes %s, which the definition lacks", s, strings.Join(s.field(), "."))
	}
	return nil
}

// resizable matches the paths of a JSON patch that the resize subresource writes.
var resizable = regexp.MustCompile(`^/spec/((containers|initContainers)/\d+/)?(resources|resizePolicy)(/|$)`)

// checkOperations rejects a JSON patch that changes anything outside the subresource's own field.
func (s Subresource) checkOperations(operations []map[string]any) error {
	root := "/" + strings.Join(s.field(), "/")
	for i, operation := range operations {
		path, _ := operation["path"].(string)
		if operation["op"] != "test" && s == Resize && !resizable.MatchString(path) {
			return fmt.Errorf("operation %d is for %q, but subresource: resize writes only resources and resizePolicy", i+1, path)
		}
		if operation["op"] != "test" && !strings.HasPrefix(path+"/", root+"/") {
			return fmt.Errorf("operation %d is for %q, but subresource: %s writes only %s", i+1, path, s, root)
		}
	}
	return nil
}

// updateSubresource sends only the subresource's own field, in the kind that its endpoint serves.
func (a *Applier) updateSubresource(ctx context.Context, it *Item, opts writeOptions) (*unstructured.Unstructured, error) {
	field := a.Subresource.field()
	value, _, _ := unstructured.NestedFieldCopy(it.Definition.Object, field...)
	if a.Subresource == Approval {
		value = withLiveConditions(value, it.Live)
	}
	part := &unstructured.Unstructured{}
	if a.Strategy == Replace {
		part = it.Live.DeepCopy()
	}
	part.SetGroupVersionKind(it.Live.GroupVersionKind())
	part.SetNamespace(it.Live.GetNamespace())
	part.SetName(it.Live.GetName())
	part.SetResourceVersion(it.Definition.GetResourceVersion())
	part.SetUID(it.Definition.GetUID())
	if err := unstructured.SetNestedField(part.Object, value, field...); err != nil {
		return nil, err
	}
	narrowed := *it
	narrowed.Definition = part
	return a.updateByStrategy(ctx, &narrowed, opts)
}

// resizesOnly reports whether a pod's spec has only fields that a resize writes.
func resizesOnly(spec map[string]any) bool {
	for _, container := range slices.Concat(nested.Maps(spec, "containers"), nested.Maps(spec, "initContainers")) {
		if !hasOnlyKeys(container, "name", "resources", "resizePolicy") {
			return false
		}
	}
	return hasOnlyKeys(spec, "containers", "initContainers", "resources")
}

// hasOnlyKeys reports whether every key of the mapping is one of those allowed.
func hasOnlyKeys(fields map[string]any, allowed ...string) bool {
	for key := range fields {
		if !slices.Contains(allowed, key) {
			return false
		}
	}
	return true
}

// warnOfIgnoredFields warns if the definition has fields that the subresource does not write.
func (a *Applier) warnOfIgnoredFields(ctx context.Context, it *Item) {
	field := a.Subresource.field()
	if a.Subresource == Resize && !resizesOnly(nested.Map(it.Definition.Object, field...)) {
		notice.Warn(ctx, "subresource: resize writes only resources and resizePolicy, so the rest of the definition of %s has no effect.",
			it.Title())
	}
	rest := it.Definition.DeepCopy()
	unstructured.RemoveNestedField(rest.Object, field...)
	maps.DeleteFunc(rest.Object, func(key string, value any) bool {
		return key == "apiVersion" || key == "kind" || key == "metadata" || reflect.DeepEqual(value, map[string]any{})
	})
	if len(rest.Object)+len(it.Definition.GetLabels())+len(it.Definition.GetAnnotations()) > 0 {
		notice.Warn(ctx, "subresource: %s writes only %s, so the rest of the definition of %s has no effect.",
			a.Subresource, strings.Join(field, "."), it.Title())
	}
}

// withLiveConditions merges the conditions in a certificate request's definition with the live ones. It keeps those that the
// definition lacks, since none may be removed. It also keeps the timestamps of those that it repeats, which the server would
// otherwise renew on every run.
func withLiveConditions(value any, live *unstructured.Unstructured) any {
	desired, isList := value.([]any)
	if !isList {
		return value // The server reports the wrong type.
	}
	var conditions []any
	for _, old := range nested.Maps(live.Object, "status", "conditions") {
		i := slices.IndexFunc(desired, func(entry any) bool {
			condition, _ := entry.(map[string]any)
			name, _ := condition["type"].(string)
			return name != "" && name == old["type"]
		})
		if i < 0 {
			conditions = append(conditions, old)
			continue
		}
		condition, _ := desired[i].(map[string]any)
		merged := maps.Clone(old)
		maps.Copy(merged, condition)
		if reflect.DeepEqual(merged, old) {
			condition = old
		}
		conditions = append(conditions, condition)
		desired = slices.Delete(desired, i, i+1)
	}
	return append(conditions, desired...)
}

// readScaled sets the item's Object to the workload behind a Scale. A wait needs it, since a Scale does not show readiness.
func (a *Applier) readScaled(ctx context.Context, it *Item) error {
	workload, err := a.objects(it).Get(ctx, it.Definition.GetName(), metav1.GetOptions{})
	if err != nil {
		return a.failure(it, "retrieve requested", err)
	}
	it.Object = workload
	return nil
}

// writeSubresource checks the definition, and then writes the subresource unless the preview found it unchanged.
func (a *Applier) writeSubresource(ctx context.Context, it *Item) error {
	if err := a.checkSubresource(it); err != nil {
		return a.failure(it, a.updateVerb(), err)
	}
	a.warnOfIgnoredFields(ctx, it)
	if it.Unchanged {
		a.recordUnchanged(it)
	} else if err := a.converge(ctx, it); err != nil {
		return err
	}
	if a.Subresource == Scale && a.Waiter != nil && !a.DryRun && it.After != nil {
		return a.readScaled(ctx, it)
	}
	return nil
}
