package prune

import (
	"cmp"
	"context"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/base/nested"
)

// keepOwnAccess finds the dropped members that the task's own permissions depend on, which are deleted last. It keeps them
// as long as a later run has something left to prune, since that run needs them (carvel-dev/kapp#579).
func (r *run) keepOwnAccess(ctx context.Context, p *plan, _ []Desired) error {
	isNamespace := func(object *unstructured.Unstructured) bool { return kindOf(object) == namespaceKind }
	if !slices.ContainsFunc(p.toDelete, mayGrantAccess) && !slices.ContainsFunc(p.toDelete, isNamespace) {
		return nil
	}
	user, err := r.cluster.User(ctx)
	if err != nil {
		// Before Kubernetes 1.28 the server cannot tell, so any of them may be the task's.
		p.ownAccess = sets.New(membersOf(filter(p.toDelete, mayGrantAccess))...)
		return nil
	}
	p.ownAccess = sets.New[Member]()
	for _, object := range p.toDelete {
		p.ownAccess.Insert(accessOf(user, object)...)
	}
	p.keepIf(func(object *unstructured.Unstructured) string {
		if (p.postponed || len(p.unlisted) > 0) && p.ownAccess.Has(MemberOf(object)) {
			return "the task's own permissions rest on it, and a later run needs them to prune what stays"
		}
		return ""
	})
	return nil
}

// mayGrantAccess reports whether the object is of a kind that some user's permissions or credentials may depend on.
func mayGrantAccess(object *unstructured.Unstructured) bool {
	return kindOf(object).Group == rbacGroup || kindOf(object) == serviceAccountKind || tokenAccount(object) != ""
}

// tokenAccount returns the ServiceAccount whose token a Secret holds, or "".
func tokenAccount(object *unstructured.Unstructured) string {
	if kindOf(object) != secretKind {
		return ""
	}
	return object.GetAnnotations()[corev1.ServiceAccountNameKey]
}

// accessOf returns the object's name if the user's access depends on it, and otherwise nil. For a binding it adds the role.
func accessOf(user authenticationv1.UserInfo, object *unstructured.Unstructured) []Member {
	member := MemberOf(object)
	var needed bool
	switch member.GroupKind {
	case roleBindingKind, clusterRoleBindingKind:
		if binds(object, user) {
			return []Member{member, roleOf(object)}
		}
	case serviceAccountKind:
		needed = user.Username == accountUser(member.Namespace, member.Name)
	case secretKind:
		needed = user.Username == accountUser(member.Namespace, tokenAccount(object))
	case namespaceKind:
		needed = strings.HasPrefix(user.Username, accountUser(member.Name, ""))
	}
	if needed {
		return []Member{member}
	}
	return nil
}

// accountUser returns the user name of a ServiceAccount.
func accountUser(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

// binds reports whether one of a binding's subjects is the user.
func binds(binding *unstructured.Unstructured, user authenticationv1.UserInfo) bool {
	return slices.ContainsFunc(nested.Maps(binding.Object, "subjects"), func(subject map[string]any) bool {
		name := nested.Text(subject, "name")
		switch nested.Text(subject, "kind") {
		case rbacv1.GroupKind:
			return slices.Contains(user.Groups, name)
		case rbacv1.ServiceAccountKind:
			return user.Username == accountUser(cmp.Or(nested.Text(subject, "namespace"), binding.GetNamespace()), name)
		}
		return user.Username == name
	})
}

// roleOf returns the Role or ClusterRole that a binding refers to.
func roleOf(binding *unstructured.Unstructured) Member {
	name := nested.Text(binding.Object, "roleRef", "name")
	if nested.Text(binding.Object, "roleRef", "kind") == roleKind.Kind {
		return Member{roleKind, binding.GetNamespace(), name}
	}
	return Member{GroupKind: clusterRoleKind, Name: name}
}
