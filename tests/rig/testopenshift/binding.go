package testopenshift

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	authorizationv1 "github.com/openshift/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
)

const accountPrefix = "system:serviceaccount:"

// binding stands for both kinds of authorization.openshift.io, which have the same fields. Each is a view of an RBAC binding.
type binding = authorizationv1.RoleBinding

func init() {
	features = append(features, func(s *Server) {
		resources := []metav1.APIResource{
			{Name: "clusterrolebindings", Kind: "ClusterRoleBinding", Verbs: viewVerbs},
			{Name: "rolebindings", Kind: "RoleBinding", Namespaced: true, Verbs: viewVerbs},
		}
		s.advertiseGroup("authorization", resources...)
		for _, resource := range resources {
			s.bindingView(resource).register(s)
		}
	})
}

// bindingView returns the view of one kind of binding. It reads and writes the RBAC kind of the same name, as the request's user.
func (s *Server) bindingView(resource metav1.APIResource) view[binding] {
	stored := func(r *http.Request) dynamic.ResourceInterface {
		return s.clientOf(r).Resource(rbacv1.SchemeGroupVersion.WithResource(resource.Name)).Namespace(r.PathValue("namespace"))
	}
	return view[binding]{
		group: "authorization", resource: resource,
		get: func(r *http.Request) (*binding, error) {
			return readBinding(stored(r).Get(r.Context(), r.PathValue("name"), metav1.GetOptions{}))
		},
		list: func(r *http.Request) (bindings []*binding, err error) {
			query := r.URL.Query()
			options := metav1.ListOptions{LabelSelector: query.Get("labelSelector"), FieldSelector: query.Get("fieldSelector")}
			list, err := toTyped[rbacv1.RoleBindingList](stored(r).List(r.Context(), options))
			if err != nil {
				return nil, err
			}
			for _, item := range list.Items {
				bindings = append(bindings, fromRBAC(&item))
			}
			return bindings, nil
		},
		create: func(r *http.Request, b *binding) (*binding, error) {
			object, err := toRBAC(b, resource.Kind)
			if err != nil {
				return nil, err
			}
			return readBinding(stored(r).Create(r.Context(), object, metav1.CreateOptions{DryRun: dryRunOf(r)}))
		},
		update: func(r *http.Request, b, _ *binding) (*binding, error) {
			object, err := toRBAC(b, resource.Kind)
			if err != nil {
				return nil, err
			}
			return readBinding(stored(r).Update(r.Context(), object, metav1.UpdateOptions{DryRun: dryRunOf(r)}))
		},
		remove: func(r *http.Request, options metav1.DeleteOptions) error {
			return stored(r).Delete(r.Context(), r.PathValue("name"), options)
		},
	}
}

func readBinding(object *unstructured.Unstructured, err error) (*binding, error) {
	stored, err := toTyped[rbacv1.RoleBinding](object, err)
	if err != nil {
		return nil, err
	}
	return fromRBAC(stored), nil
}

// fromRBAC converts an RBAC binding to OpenShift's. It also fills in userNames and groupNames, which stay null if there are none.
func fromRBAC(stored *rbacv1.RoleBinding) *binding {
	b := &binding{ObjectMeta: stored.ObjectMeta, RoleRef: corev1.ObjectReference{Name: stored.RoleRef.Name}}
	if stored.RoleRef.Kind == "Role" {
		b.RoleRef.Namespace = stored.Namespace
	}
	for _, subject := range stored.Subjects {
		shown := corev1.ObjectReference{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name}
		if strings.Contains(subject.Name, ":") {
			shown.Kind = "System" + subject.Kind
		}
		b.Subjects = append(b.Subjects, shown)
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			b.UserNames = append(b.UserNames, accountPrefix+cmp.Or(subject.Namespace, stored.Namespace)+":"+subject.Name)
		case rbacv1.UserKind:
			b.UserNames = append(b.UserNames, subject.Name)
		default:
			b.GroupNames = append(b.GroupNames, subject.Name)
		}
	}
	return b
}

// toRBAC converts an OpenShift binding to an RBAC one of that kind.
// As in OpenShift, subjects is read only if both userNames and groupNames are null.
func toRBAC(b *binding, kind string) (*unstructured.Unstructured, error) {
	stored := &rbacv1.RoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind},
		ObjectMeta: b.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: b.RoleRef.Name},
	}
	stored.ManagedFields = nil
	if b.RoleRef.Namespace != "" {
		stored.RoleRef.Kind = "Role"
	}
	subjects := b.Subjects
	if b.UserNames != nil || b.GroupNames != nil {
		subjects = subjectsNamed(b.UserNames, b.GroupNames)
	}
	for _, subject := range subjects {
		switch plain := strings.TrimPrefix(subject.Kind, "System"); plain {
		case rbacv1.ServiceAccountKind:
			stored.Subjects = append(stored.Subjects, rbacv1.Subject{Kind: plain, Namespace: subject.Namespace, Name: subject.Name})
		case rbacv1.UserKind, rbacv1.GroupKind:
			stored.Subjects = append(stored.Subjects, rbacv1.Subject{Kind: plain, Name: subject.Name})
		default:
			return nil, fmt.Errorf("invalid kind for origin subject: %q", subject.Kind)
		}
	}
	return toUnstructured(stored), nil
}

// subjectsNamed returns the subjects for a binding's userNames and groupNames.
// A service account's user name becomes a ServiceAccount.
func subjectsNamed(users, groups []string) (subjects []corev1.ObjectReference) {
	for _, user := range users {
		subject := corev1.ObjectReference{Kind: rbacv1.UserKind, Name: user}
		if account, ok := strings.CutPrefix(user, accountPrefix); ok {
			subject.Kind = rbacv1.ServiceAccountKind
			subject.Namespace, subject.Name, _ = strings.Cut(account, ":")
		}
		subjects = append(subjects, subject)
	}
	for _, group := range groups {
		subjects = append(subjects, corev1.ObjectReference{Kind: rbacv1.GroupKind, Name: group})
	}
	return subjects
}
