package testopenshift

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestBindingRoundTrip(t *testing.T) {
	ann := []corev1.ObjectReference{{Kind: "User", Name: "ann"}}
	for name, c := range map[string]struct {
		written binding
		want    []corev1.ObjectReference
	}{
		"subjects":              {binding{Subjects: ann}, ann},
		"empty names still win": {binding{Subjects: ann, UserNames: []string{}}, nil},
		"names win over subjects": {
			binding{Subjects: ann, UserNames: []string{"system:serviceaccount:shop:ci"}, GroupNames: []string{"system:masters"}},
			[]corev1.ObjectReference{
				{Kind: "ServiceAccount", Namespace: "shop", Name: "ci"},
				{Kind: "SystemGroup", Name: "system:masters"},
			},
		},
	} {
		read, err := readBinding(toRBAC(&c.written, "RoleBinding"))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want, read.Subjects); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
