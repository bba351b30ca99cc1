package task

import (
	"cmp"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/redact"
)

// ChangeAction is the `action` of an entry in a result's `changes`.
type ChangeAction string

// The actions.
const (
	Create ChangeAction = "create"
	Update ChangeAction = "update"
	// Recreate is for an object that is deleted and created again. The summary and a plan call that replace.
	Recreate ChangeAction = "recreate"
	Delete   ChangeAction = "delete"
	// Drift is for an object that differs from its Helm release, and that the task leaves as it is.
	Drift ChangeAction = "drift"
)

// changeActions has the action for each value of apply.Change.Effect.
var changeActions = map[apply.Action]ChangeAction{
	apply.CreateAction:   Create,
	apply.UpdateAction:   Update,
	apply.RecreateAction: Recreate,
	apply.DeleteAction:   Delete,
}

// ListChanges adds each object that changed to the result's `changes`. It leaves out a review, such as a SubjectAccessReview,
// which the server answers and does not store. A ProjectRequest is listed as the Project that it creates.
func (t *Task) ListChanges(changes apply.ChangeSet) {
	for _, change := range changes.Changed() {
		object := change.Object
		group := object.GroupVersionKind().Group
		if strings.HasSuffix(object.GetKind(), "Review") && len(change.Resource.Verbs) == 1 {
			continue
		}
		if object.GetKind() == "ProjectRequest" && group == "project.openshift.io" {
			object = Named(object.GetAPIVersion(), "Project", "", object.GetName())
		}
		t.ListChange(changeActions[change.Effect()], object, change.Before, change.After)
	}
}

// ListChange adds an object to the result's `changes`. before and after are its states for the diff, or nil where it does not exist.
// An object that has no name yet is listed by its generateName.
func (t *Task) ListChange(action ChangeAction, object *unstructured.Unstructured, before, after map[string]any) {
	entry := map[string]any{
		"action":     action,
		"apiVersion": object.GetAPIVersion(),
		"kind":       object.GetKind(),
		"namespace":  object.GetNamespace(),
		"name":       cmp.Or(object.GetName(), object.GetGenerateName()),
	}
	if t.Diff {
		entry["diff"] = t.ChangeDiff(before, after)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.clients) > 0 {
		entry["cluster"] = clusterName(t.clients[0])
		entry["server"] = withoutCredentials(t.clients[0].Host())
	}
	t.changes = append(t.changes, entry)
}

// Named returns an object that has only a kind and a name, for ListChange.
func Named(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// ChangeDiff returns the diff of an entry. If a diff would show nothing of the change, it is an empty hunk whose heading says why.
// The task's own secrets are masked first, since the mask would not recognize one that YAML has escaped or indented.
func (t *Task) ChangeDiff(before, after map[string]any) string {
	before, after = redact.ForDiff(before, after)
	if hunks := ansible.UnifiedDiff(t.Mask.Mapping(before), t.Mask.Mapping(after)); hunks != "" {
		return hunks
	}
	return ansible.EmptyHunk(before, after)
}

// clusterName returns the name of the client's context. It returns the server's URL if there is no context, or if the task's
// host has taken the place of the context's server.
func clusterName(client *cluster.Client) string {
	if origin := client.Origin(); origin.Context != "" && !origin.OtherServer {
		return origin.Context
	}
	return withoutCredentials(client.Host())
}

// withoutCredentials returns a server's URL without its user, password and query.
func withoutCredentials(server string) string {
	address, err := url.Parse(server)
	if err != nil {
		return redact.URL(server)
	}
	address.User = nil
	address.RawQuery = ""
	return address.String()
}
