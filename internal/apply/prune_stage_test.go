package apply

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/apply/applyset"
	"kubeplay/internal/cluster"
)

func TestAnObjectIsPrunedBeforeWhatItNeeds(t *testing.T) {
	t.Parallel()
	s := &setRun{Run: &applyset.Run{Parent: applyset.Parent{Namespace: "home"}}}
	last := -1
	for _, c := range []struct{ resource, kind, name string }{
		{"validatingwebhookconfigurations.admissionregistration.k8s.io", "ValidatingWebhookConfiguration", "a"},
		{"lamps.example.com", "Lamp", "a"},
		{"apiservices.apiregistration.k8s.io", "APIService", "a"},
		{"rolebindings.rbac.authorization.k8s.io", "RoleBinding", "a"},
		{"serviceaccounts", "ServiceAccount", "a"},
		{"namespaces", "Namespace", "other"},
		{"namespaces", "Namespace", "home"},
	} {
		object := &unstructured.Unstructured{}
		object.SetName(c.name)
		resource := cluster.Resource{GroupVersionResource: schema.ParseGroupResource(c.resource).WithVersion("v1"), Kind: c.kind}
		stage := s.pruneStage(&Change{Resource: resource, Object: object})
		if stage <= last || stage > 2*stageCount {
			t.Errorf("%s %s has the stage %d, after %d", c.kind, c.name, stage, last)
		}
		last = stage
	}
}
