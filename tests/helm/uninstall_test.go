//go:build integration

package helm

import (
	"net/http"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

func TestUninstallDeletesNothingWhileAPIIsDown(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		// Without aggregated discovery, each API group needs a request of its own.
		if r.URL.Path == "/api" || r.URL.Path == "/apis" {
			r.Header.Set("Accept", "application/json")
		}
		if strings.HasPrefix(r.URL.Path, "/apis/coordination.k8s.io/") {
			testfaults.Reject(w, http.StatusServiceUnavailable, "the API is out of reach")
			return
		}
		cluster.ServeHTTP(w, r)
	})
	run := givenPlay(t, `
- kubeplay.core.helm:
    values:
      objects:
        - "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
        - "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}}"
- kubeplay.core.helm: {state: absent, kubeconfig: "{{ broken }}", request_timeout: 2}
  register: down
  failed_when: down is changed or 'Lease a' not in down.msg or 'out of reach' not in down.msg
- assert: {that: "query('kubeplay.core.k8s', kind='ConfigMap', namespace=ns, resource_name='a') | length == 1"}
- kubeplay.core.helm: {state: absent}
- assert: {that: "query('kubeplay.core.k8s', api_version='coordination.k8s.io/v1', kind='Lease', namespace=ns) == []"}
`)
	run.Vars["broken"] = e2e.KubeconfigFile(t, front.Cluster(), map[string]any{"token": "dummy"})
	run.Pass(t)
}
