package task

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
)

// ChangeAction is the `action` of an entry in a result's `changes`.
type ChangeAction string

// The actions.
const (
	Create ChangeAction = "create"
	Update ChangeAction = "update"
	// Replace is for an object that is deleted and created again.
	Replace ChangeAction = "replace"
	Delete  ChangeAction = "delete"
	// Drift is for an object that differs from its Helm release, and that the task leaves as it is.
	Drift ChangeAction = "drift"
)

// ListChange adds an object to the result's `changes`. before and after are its states for the diff, or nil where it does not exist.
func (t *Task) ListChange(action ChangeAction, object *unstructured.Unstructured, before, after map[string]any) {
	entry := map[string]any{
		"action":     action,
		"apiVersion": object.GetAPIVersion(),
		"kind":       object.GetKind(),
		"namespace":  object.GetNamespace(),
		"name":       object.GetName(),
	}
	if t.Diff {
		entry["diff"] = ansible.UnifiedDiff(before, after)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.clients) > 0 {
		entry["cluster"] = t.clients[0].Origin().Context
		entry["server"] = t.clients[0].Host()
	}
	t.changes = append(t.changes, entry)
}
