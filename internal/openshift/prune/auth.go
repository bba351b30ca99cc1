package prune

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

const (
	rbacAPI = "rbac.authorization.k8s.io/v1"
	userAPI = "user.openshift.io/v1"
)

// targets are the roles, users or groups whose references go.
type targets struct {
	kind  string
	named map[types.NamespacedName]*unstructured.Unstructured
}

func (t targets) has(namespace, name string) bool {
	return t.named[types.NamespacedName{Namespace: namespace, Name: name}] != nil
}

// referrer is a kind that may refer to the targets, and what then becomes of one of its objects.
type referrer struct {
	apiVersion, kind string
	plan             func(t targets, plan *apply.ChangeSet, resource cluster.Resource, object *unstructured.Unstructured)
}

// authKinds has cluster role bindings last, since the task's own rights may hang on one.
var authKinds = map[string]struct {
	apiVersion string
	referrers  []referrer
}{
	"Role":        {rbacAPI, []referrer{{rbacAPI, "RoleBinding", deleteBinding}}},
	"ClusterRole": {rbacAPI, []referrer{{rbacAPI, "RoleBinding", deleteBinding}, {rbacAPI, "ClusterRoleBinding", deleteBinding}}},
	"User": {userAPI, []referrer{
		{"oauth.openshift.io/v1", "OAuthClientAuthorization", deleteAuthorization},
		{"security.openshift.io/v1", "SecurityContextConstraints", dropFrom("users")},
		{rbacAPI, "RoleBinding", dropFrom("subjects")},
		{userAPI, "Group", dropFrom("users")},
		{rbacAPI, "ClusterRoleBinding", dropFrom("subjects")},
	}},
	"Group": {userAPI, []referrer{
		{"security.openshift.io/v1", "SecurityContextConstraints", dropFrom("groups")},
		{rbacAPI, "RoleBinding", dropFrom("subjects")},
		{rbacAPI, "ClusterRoleBinding", dropFrom("subjects")},
	}},
}

// Referrers returns the kinds that References may change for a Role, ClusterRole, User or Group.
func Referrers(kind string) (kinds []string) {
	for _, r := range authKinds[kind].referrers {
		kinds = append(kinds, r.kind)
	}
	return kinds
}

// References plans to remove what refers to the selected objects of a kind: Role, ClusterRole, User or Group.
// They themselves stay. Only for a Role may the selection have a namespace.
func References(ctx context.Context, client *cluster.Client, kind string, selection query.Selection) (plan apply.ChangeSet, found bool, err error) {
	_, selected, err := survey(ctx, client, authKinds[kind].apiVersion, kind, selection)
	if err != nil || len(selected) == 0 {
		return nil, false, err
	}
	t := targets{kind: kind, named: byName(selected)}
	for _, r := range authKinds[kind].referrers {
		resource, objects, err := survey(ctx, client, r.apiVersion, r.kind, query.Selection{Namespace: selection.Namespace})
		if err != nil {
			return nil, true, err
		}
		for _, object := range objects {
			r.plan(t, &plan, resource, object)
		}
	}
	return plan, true, nil
}

func deleteBinding(t targets, plan *apply.ChangeSet, resource cluster.Resource, binding *unstructured.Unstructured) {
	namespace := ""
	if t.kind == "Role" {
		namespace = binding.GetNamespace()
	}
	if nested.Text(binding.Object, "roleRef", "kind") == t.kind && t.has(namespace, nested.Text(binding.Object, "roleRef", "name")) {
		plan.PlanDelete(resource, binding)
	}
}

func deleteAuthorization(t targets, plan *apply.ChangeSet, resource cluster.Resource, authorization *unstructured.Unstructured) {
	if t.has("", nested.Text(authorization.Object, "userName")) {
		plan.PlanDelete(resource, authorization)
	}
}

// dropFrom takes the targets out of a list of names or of subjects.
func dropFrom(field string) func(targets, *apply.ChangeSet, cluster.Resource, *unstructured.Unstructured) {
	return func(t targets, plan *apply.ChangeSet, resource cluster.Resource, object *unstructured.Unstructured) {
		entries, _ := object.Object[field].([]any)
		kept := slices.DeleteFunc(slices.Clone(entries), func(entry any) bool {
			if subject, isSubject := entry.(map[string]any); isSubject {
				return subject["kind"] == t.kind && t.has("", nested.Text(subject, "name"))
			}
			name, _ := entry.(string)
			return t.has("", name)
		})
		if len(kept) < len(entries) {
			remainder := object.DeepCopy()
			remainder.Object[field] = kept
			plan.PlanPatch(resource, object, remainder)
		}
	}
}
