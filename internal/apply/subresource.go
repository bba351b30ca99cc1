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

// path is what follows the object's name in a request.
func (s Subresource) path() []string {
	if s == "" {
		return nil
	}
	return []string{string(s)}
}

// field is the part of a definition that the subresource writes.
func (s Subresource) field() []string {
	return map[Subresource][]string{
		Status: {"status"}, Scale: {"spec", "replicas"}, Approval: {"status", "conditions"},
		EphemeralContainers: {"spec", "ephemeralContainers"}, Resize: {"spec"},
	}[s]
}

// Content is the part of an object that a write to the subresource can be said to change.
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

// checkSubresource refuses what the server would answer with a bare "not found", or drop in silence.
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

var resizable = regexp.MustCompile(`^/spec/((containers|initContainers)/\d+/)?(resources|resizePolicy)(/|$)`)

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
func (a *Applier) updateSubresource(ctx context.Context, it *Item, how write) (*unstructured.Unstructured, error) {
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
	return a.updateByStrategy(ctx, &narrowed, how)
}

// resizesOnly reports whether a pod's spec says nothing that a resize would drop.
func resizesOnly(spec map[string]any) bool {
	only := func(fields map[string]any, keys ...string) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(fields)), func(key string) bool { return !slices.Contains(keys, key) })
	}
	return only(spec, "containers", "initContainers", "resources") &&
		!slices.ContainsFunc(slices.Concat(nested.Maps(spec, "containers"), nested.Maps(spec, "initContainers")), func(container map[string]any) bool {
			return !only(container, "name", "resources", "resizePolicy")
		})
}

// warnOfUnwritten is for a definition that says more than the subresource takes.
func (a *Applier) warnOfUnwritten(ctx context.Context, it *Item) {
	field := a.Subresource.field()
	if a.Subresource == Resize && !resizesOnly(nested.Map(it.Definition.Object, field...)) {
		notice.Warn(ctx, "subresource: resize writes only resources and resizePolicy, so the rest of the definition of %s has no effect.", it.Title())
	}
	rest := it.Definition.DeepCopy()
	unstructured.RemoveNestedField(rest.Object, field...)
	maps.DeleteFunc(rest.Object, func(key string, value any) bool {
		return key == "apiVersion" || key == "kind" || key == "metadata" || reflect.DeepEqual(value, map[string]any{})
	})
	if len(rest.Object)+len(it.Definition.GetLabels())+len(it.Definition.GetAnnotations()) > 0 {
		notice.Warn(ctx, "subresource: %s writes only %s, so the rest of the definition of %s has no effect.", a.Subresource, strings.Join(field, "."), it.Title())
	}
}

// withLiveConditions keeps the conditions of a certificate request that the definition does not name, since none may
// be removed, and the times of those that it repeats, which the server would stamp anew on every run.
func withLiveConditions(value any, live *unstructured.Unstructured) any {
	wanted, isList := value.([]any)
	if !isList {
		return value // The server names the wrong type.
	}
	var conditions []any
	for _, old := range nested.Maps(live.Object, "status", "conditions") {
		i := slices.IndexFunc(wanted, func(entry any) bool {
			condition, _ := entry.(map[string]any)
			name, _ := condition["type"].(string)
			return name != "" && name == old["type"]
		})
		if i < 0 {
			conditions = append(conditions, old)
			continue
		}
		condition, _ := wanted[i].(map[string]any)
		merged := maps.Clone(old)
		maps.Copy(merged, condition)
		if reflect.DeepEqual(merged, old) {
			condition = old
		}
		conditions = append(conditions, condition)
		wanted = slices.Delete(wanted, i, i+1)
	}
	return append(conditions, wanted...)
}

// readScaled fetches the workload behind a Scale, which itself says nothing that a wait could judge.
func (a *Applier) readScaled(ctx context.Context, it *Item) error {
	workload, err := a.objects(it).Get(ctx, it.Definition.GetName(), metav1.GetOptions{})
	if err != nil {
		return a.failure(it, "retrieve requested", err)
	}
	it.Object = workload
	return nil
}

// writeSubresource is converge for a subresource.
func (a *Applier) writeSubresource(ctx context.Context, it *Item) error {
	if err := a.checkSubresource(it); err != nil {
		return a.failure(it, a.updateVerb(), err)
	}
	a.warnOfUnwritten(ctx, it)
	if it.Unchanged {
		it.before = it.Live
		a.record(it, it.Live)
	} else if err := a.converge(ctx, it); err != nil {
		return err
	}
	if a.Subresource == Scale && a.Waiter != nil && !a.DryRun && it.After != nil {
		return a.readScaled(ctx, it)
	}
	return nil
}
