package install

import (
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestDropInRouting(t *testing.T) {
	const runtimeFile = "plugin_routing: {modules: {k8s: {}, okd_k8s: {}, k8s_auth: {}, openshift_route: {}}}"
	collection := fstest.MapFS{
		"meta/runtime.yml":              {Data: []byte(runtimeFile)},
		"plugins/connection/kubectl.py": {},
		"plugins/connection/oc.py":      {},
		"plugins/lookup/k8s.py":         {},
		"plugins/lookup/__init__.py":    {},
		"plugins/action/task.py":        {},
	}
	kubernetes := map[string]map[string]route{
		"modules":    {"k8s": {Redirect: "kubeplay.core.k8s"}, "k8s_auth": {Redirect: "kubeplay.core.k8s_auth"}},
		"connection": {"kubectl": {Redirect: "kubeplay.core.kubectl"}},
		"lookup":     {"k8s": {Redirect: "kubeplay.core.k8s"}},
	}
	for name, want := range map[string]map[string]map[string]route{
		"kubernetes.core":      kubernetes,
		"community.kubernetes": kubernetes,
		"community.okd": {
			"modules": {
				"k8s":             {Redirect: "kubeplay.core.okd_k8s"},
				"k8s_auth":        {Redirect: "kubeplay.core.k8s_auth"},
				"openshift_route": {Redirect: "kubeplay.core.openshift_route"},
			},
			"connection": {"oc": {Redirect: "kubeplay.core.oc"}},
		},
	} {
		got, err := dropInRouting(collection, name)
		must(t, err)
		if diff := cmp.Diff(want, got.Plugins); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestGroupMembers(t *testing.T) {
	modules := []any{"k8s", "okd_k8s", "k8s_auth"}
	for collection, want := range map[string][]any{
		"kubernetes.core":  {"k8s", "community.okd.k8s", "k8s_auth"},
		"redhat.openshift": {"kubernetes.core.k8s", "k8s", "k8s_auth"},
	} {
		if diff := cmp.Diff(want, groupMembers(collection, modules)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", collection, diff)
		}
	}
}
