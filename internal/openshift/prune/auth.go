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

// targets are the roles, users or groups whose references are to be removed.
type targets struct {
	kind  string
	named map[types.NamespacedName]*unstructured.Unstructured
}

func (t targets) has(namespace, name string) bool {
	return t.named[types.NamespacedName{Namespace: namespace, Name: name}] != nil
}

// referrer is a kind that may refer to the targets.
type referrer struct {
	apiVersion, kind string
	// plan adds the change that removes one object's references, if it has any.
	plan func(t targets, plan *apply.ChangeSet, resource cluster.Resource, object *unstructured.Unstructured)
}

// authKinds holds each target kind's API version and its referrers, in the order of pruning. ClusterRoleBindings come last,
// since the task's own permissions may depend on one.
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

// References plans to remove the references to the selected objects of a kind: Role, ClusterRole, User or Group. The objects
// themselves are kept, and found reports whether there are any. The selection may have a namespace only for a Role.
func References(
	ctx context.Context, client *cluster.Client, kind string, selection query.Selection,
) (plan apply.ChangeSet, found bool, err error) {
	_, selected, err := listKind(ctx, client, authKinds[kind].apiVersion, kind, selection)
	if err != nil || len(selected) == 0 {
		return nil, false, err
	}
	t := targets{kind: kind, named: byName(selected)}
	for _, r := range authKinds[kind].referrers {
		resource, objects, err := listKind(ctx, client, r.apiVersion, r.kind, query.Selection{Namespace: selection.Namespace})
		if err != nil {
			return nil, true, err
		}
		for _, object := range objects {
			r.plan(t, &plan, resource, object)
		}
	}
	return plan, true, nil
}

// deleteBinding plans to delete a binding whose roleRef is one of the targets.
func deleteBinding(t targets, plan *apply.ChangeSet, resource cluster.Resource, binding *unstructured.Unstructured) {
	namespace := ""
	if t.kind == "Role" {
		namespace = binding.GetNamespace()
	}
	if nested.Text(binding.Object, "roleRef", "kind") == t.kind && t.has(namespace, nested.Text(binding.Object, "roleRef", "name")) {
		plan.PlanDelete(resource, binding)
	}
}

// deleteAuthorization plans to delete an OAuthClientAuthorization that belongs to one of the targets.
func deleteAuthorization(t targets, plan *apply.ChangeSet, resource cluster.Resource, authorization *unstructured.Unstructured) {
	if t.has("", nested.Text(authorization.Object, "userName")) {
		plan.PlanDelete(resource, authorization)
	}
}

// dropFrom returns a referrer's plan function that removes the targets from a field, which lists names or RBAC subjects.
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
