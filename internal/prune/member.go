package prune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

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

// kindOf returns an object's group and kind.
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

// compareMembers orders members by kind, namespace and name.
func compareMembers(a, b Member) int {
	return cmp.Or(
		strings.Compare(a.GroupKind.String(), b.GroupKind.String()),
		strings.Compare(a.Namespace, b.Namespace),
		strings.Compare(a.Name, b.Name),
	)
}

// compareObjects orders objects as compareMembers does.
func compareObjects(a, b *unstructured.Unstructured) int {
	return compareMembers(MemberOf(a), MemberOf(b))
}

// membersOf returns the name of each object.
func membersOf(objects []*unstructured.Unstructured) []Member {
	members := make([]Member, len(objects))
	for i, object := range objects {
		members[i] = MemberOf(object)
	}
	return members
}

// memberNames returns the name of each desired object.
func memberNames(desired []Desired) []Member {
	members := make([]Member, len(desired))
	for i, d := range desired {
		members[i] = d.Member
	}
	return members
}

// objectsOf returns those of the desired objects that exist, or that a dry run has predicted.
func objectsOf(desired []Desired) (objects []*unstructured.Unstructured) {
	for _, d := range desired {
		if d.Object != nil {
			objects = append(objects, d.Object)
		}
	}
	return objects
}

// uidsOf returns the objects' UIDs. It leaves out OpenShift's image tags, which show the UID of their ImageStream.
func uidsOf(objects []*unstructured.Unstructured) sets.Set[types.UID] {
	uids := sets.New[types.UID]()
	for _, object := range objects {
		if HasLabel(kindOf(object)) {
			uids.Insert(object.GetUID())
		}
	}
	return uids
}

// formatMembers returns the sorted members under a heading, as text to append to a message.
func formatMembers(heading string, members []Member) string {
	var titles []string
	for _, member := range slices.SortedFunc(slices.Values(members), compareMembers) {
		titles = append(titles, member.String())
	}
	return notice.FormatList(heading, titles)
}

// filter returns the items for which keep returns true, in a new slice.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
