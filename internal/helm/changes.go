package helm

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/apply"
)

// Change is the net effect of a session on one object. Before is nil for a created object, and After for a deleted one.
type Change struct{ Before, After Object }

// Object returns the object's latest state.
func (c Change) Object() Object { return cmp.Or(c.After, c.Before) }

// Recreated reports whether the object was deleted and created again, as by the rollback of a failed upgrade.
func (c Change) Recreated() bool {
	return c.Before != nil && c.After != nil && c.Before.GetUID() != c.After.GetUID()
}

// Changes returns what the session has done to the release's objects, or in a preview would do, by kind, namespace and name.
// Hooks and stored revisions are left out, and so is a write that changed nothing or was undone.
func (s *Session) Changes() []Change { return s.getter.journal.netChanges() }

// ChangesOrRelease returns the Changes of an operation that has led from one revision to another, either of which may be nil.
// If no object has changed, it returns a change to an object that stands for the release, so that a plan is not empty.
func (s *Session) ChangesOrRelease(before, after *Release) []Change {
	if changes := s.Changes(); len(changes) > 0 {
		return changes
	}
	return []Change{{Before: releaseObject(before), After: releaseObject(after)}}
}

// releaseObject returns the object that stands for a release, or nil if it is not installed. It omits the values, which may be secret.
func releaseObject(r *Release) Object {
	if !Installed(r) {
		return nil
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "helm.sh/v3",
		"kind":       "Release",
		"metadata":   map[string]any{"namespace": r.Namespace, "name": r.Name},
		"chart":      Listing(r)["chart"],
		"revision":   int64(r.Version),
	}}
}

// objectKey identifies an object in any API version.
type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func keyOf(object Object) objectKey {
	name := cmp.Or(object.GetName(), object.GetGenerateName())
	return objectKey{kind: object.GroupVersionKind().GroupKind(), namespace: object.GetNamespace(), name: name}
}

// journal collects a session's changes. Its zero value is ready, and safe for concurrent use.
type journal struct {
	mu      sync.Mutex
	changes map[objectKey]Change
	// lastSeen holds the latest response for each object, by URL path.
	lastSeen map[string][]byte
}

// record adds one write. An object that is written several times keeps its first Before.
func (j *journal) record(change Change) {
	j.mu.Lock()
	defer j.mu.Unlock()
	key := keyOf(change.Object())
	if earlier, found := j.changes[key]; found {
		change.Before = earlier.Before
	}
	if j.changes == nil {
		j.changes = map[objectKey]Change{}
	}
	j.changes[key] = change
}

// hasWritten reports whether an object has been created or updated, and not deleted since.
func (j *journal) hasWritten(object Object) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.changes[keyOf(object)].After != nil
}

// netChanges returns the objects whose last state differs from their first.
func (j *journal) netChanges() []Change {
	j.mu.Lock()
	defer j.mu.Unlock()
	changes := slices.DeleteFunc(slices.Collect(maps.Values(j.changes)), func(c Change) bool { return sameState(c.Before, c.After) })
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(
			cmp.Compare(identity(a.Object()), identity(b.Object())),
			cmp.Compare(a.Object().GetAPIVersion(), b.Object().GetAPIVersion()),
		)
	})
	return changes
}

// sameState reports whether two states of an object have the same Content. Either may be nil.
func sameState(a, b Object) bool { return reflect.DeepEqual(Content(a), Content(b)) }

// controllerAnnotations are counters that Kubernetes keeps in a workload's annotations, and that a replace or a rollback moves.
var controllerAnnotations = []string{"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"}

// Content returns the part of an object that counts for a change, or nil for a nil object.
func Content(object Object) map[string]any {
	if object == nil {
		return nil
	}
	content := &unstructured.Unstructured{Object: apply.Content(object)}
	if annotations := content.GetAnnotations(); annotations != nil {
		maps.DeleteFunc(annotations, func(key, _ string) bool { return slices.Contains(controllerAnnotations, key) })
		content.SetAnnotations(annotations)
	}
	return content.Object
}
