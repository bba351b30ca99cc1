//go:build integration

package check

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"kubeplay/internal/cluster"
	"kubeplay/tests/rig/testfaults"
)

func TestIsNamespacedAgreesWithTheServer(t *testing.T) {
	// Another test's broken API group fails only its own part of the list.
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(testfaults.Admin(t)).ServerPreferredResources()
	if len(lists) == 0 {
		t.Fatalf("the server listed no kinds: %v", err)
	}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			group := schema.FromAPIVersionAndKind(list.GroupVersion, "").Group
			if !cluster.IsBuiltIn(group) || !slices.Contains(resource.Verbs, "delete") {
				continue
			}
			for _, spelling := range append(resource.ShortNames, resource.Kind, resource.Name) {
				if got := isNamespaced(scalar(list.GroupVersion), scalar(spelling)); got != truthOf(resource.Namespaced) {
					t.Errorf("%s in %s: got %d, but namespaced is %t", spelling, list.GroupVersion, got, resource.Namespaced)
				}
			}
		}
	}
}
