package prune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/notice"
)

const (
	rbacGroup  = "rbac.authorization.k8s.io"
	imageGroup = "image.openshift.io"
)

var (
	namespaceKind      = schema.GroupKind{Kind: "Namespace"}
	configMapKind      = schema.GroupKind{Kind: "ConfigMap"}
	secretKind         = schema.GroupKind{Kind: "Secret"}
	serviceKind        = schema.GroupKind{Kind: "Service"}
	endpointsKind      = schema.GroupKind{Kind: "Endpoints"}
	serviceAccountKind = schema.GroupKind{Kind: "ServiceAccount"}
	podKind            = schema.GroupKind{Kind: "Pod"}
	volumeKind         = schema.GroupKind{Kind: "PersistentVolume"}
	volumeClaimKind    = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	statefulSetKind    = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	ingressKind        = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	crdKind            = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

	roleKind               = schema.GroupKind{Group: rbacGroup, Kind: "Role"}
	clusterRoleKind        = schema.GroupKind{Group: rbacGroup, Kind: "ClusterRole"}
	roleBindingKind        = schema.GroupKind{Group: rbacGroup, Kind: "RoleBinding"}
	clusterRoleBindingKind = schema.GroupKind{Group: rbacGroup, Kind: "ClusterRoleBinding"}

	imageStreamKind    = schema.GroupKind{Group: imageGroup, Kind: "ImageStream"}
	imageStreamTagKind = schema.GroupKind{Group: imageGroup, Kind: "ImageStreamTag"}
	imageTagKind       = schema.GroupKind{Group: imageGroup, Kind: "ImageTag"}
)

// Member names an object, whatever its API version.
type Member struct {
	schema.GroupKind
	Namespace, Name string
}

// MemberOf returns the name of an object.
func MemberOf(object *unstructured.Unstructured) Member {
	return Member{GroupKind: kindOf(object), Namespace: object.GetNamespace(), Name: object.GetName()}
}

func kindOf(object *unstructured.Unstructured) schema.GroupKind {
	return object.GroupVersionKind().GroupKind()
}

// HasLabel reports whether members of a kind carry the set's label.
// OpenShift's tags cannot: they show the labels and the UID of their ImageStream. Only the record knows them.
func HasLabel(kind schema.GroupKind) bool {
	return kind != imageStreamTagKind && kind != imageTagKind
}

// String names the member in messages, as "Kind namespace/name".
func (m Member) String() string {
	if m.Namespace == "" {
		return m.Kind + " " + m.Name
	}
	return m.Kind + " " + m.Namespace + "/" + m.Name
}

// MarshalText returns Kind.group/namespace/name.
func (m Member) MarshalText() ([]byte, error) {
	return []byte(m.GroupKind.String() + "/" + m.Namespace + "/" + m.Name), nil
}

// UnmarshalText reads what MarshalText returns.
func (m *Member) UnmarshalText(text []byte) error {
	parts := strings.SplitN(string(text), "/", 3)
	if len(parts) != 3 {
		return fmt.Errorf("%q is not Kind.group/namespace/name", text)
	}
	*m = Member{GroupKind: schema.ParseGroupKind(parts[0]), Namespace: parts[1], Name: parts[2]}
	return nil
}

func compareMembers(a, b Member) int {
	return cmp.Or(
		strings.Compare(a.GroupKind.String(), b.GroupKind.String()),
		strings.Compare(a.Namespace, b.Namespace),
		strings.Compare(a.Name, b.Name),
	)
}

func compareObjects(a, b *unstructured.Unstructured) int {
	return compareMembers(MemberOf(a), MemberOf(b))
}

func membersOf(objects []*unstructured.Unstructured) []Member {
	members := make([]Member, len(objects))
	for i, object := range objects {
		members[i] = MemberOf(object)
	}
	return members
}

// listed names the members under a heading, to end a message with.
func listed(heading string, members []Member) string {
	var titles []string
	for _, member := range slices.SortedFunc(slices.Values(members), compareMembers) {
		titles = append(titles, member.String())
	}
	return notice.FormatList(heading, titles)
}

// where returns the items that keep is true of, in a new slice.
func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
