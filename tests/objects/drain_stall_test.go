//go:build integration && !nopods

package objects

import (
	"net/http"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

func TestDrainTimesOutOnStalledEviction(t *testing.T) {
	t.Parallel()
	_, name := e2e.FakeNode(t)
	run := playThrough(t, `
- kubernetes.core.k8s:
    kind: Pod
    name: stuck
    namespace: "{{ ns }}"
    definition: {spec: {nodeName: "{{ ns }}", containers: [{name: main, image: "registry.test/busybox:1"}]}}
- kubernetes.core.k8s_drain: {name: "{{ ns }}", request_timeout: 5, delete_options: {force: true, wait_timeout: 0}}
`, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/eviction") {
			testfaults.Stall(w, r, server)
		}
		server.ServeHTTP(w, r)
	})
	run.Vars = map[string]any{"ns": name}
	e2e.WantText(t, run.Fail(t), "Failed to delete pod "+name+"/stuck", "5s (request_timeout)")
}
