//go:build integration

package objects

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
)

// playThrough returns a play that runs tasks on localhost, with each API request going through handle.
// tasks is a YAML list with no indentation, and starts with a newline.
func playThrough(t *testing.T, tasks string, handle func(http.ResponseWriter, *http.Request, http.Handler)) e2e.Play {
	t.Helper()
	return e2e.Play{
		Text: "- hosts: localhost\n  gather_facts: false\n  tasks:" + strings.ReplaceAll(tasks, "\n", "\n    "),
		Env:  map[string]string{"K8S_AUTH_HOST": testcluster.Front(t, handle), "K8S_AUTH_API_KEY": "not-a-token"},
	}
}

// sendAsAdministrator sends a request straight to the cluster, to change an object while the playbook is waiting for it.
func sendAsAdministrator(t *testing.T, server http.Handler, method, path, mergePatch string) {
	t.Helper()
	var body io.Reader
	if mergePatch != "" {
		body = strings.NewReader(mergePatch)
	}
	request := httptest.NewRequestWithContext(t.Context(), method, path, body)
	response := httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/merge-patch+json")
	server.ServeHTTP(response, request)
	if response.Code != http.StatusOK {
		t.Errorf("%s %s: %s", method, path, response.Body)
	}
}

// readyAt returns a merge patch for a status whose Ready condition is true for the given generation.
func readyAt(generation int) string {
	return fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":"True","reason":"Test","message":"",`+
		`"observedGeneration":%d,"lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`, generation)
}

func TestWaitSurvivesFaultsAndFailsOnDeletion(t *testing.T) {
	t.Parallel()
	var watches atomic.Int32
	output := playThrough(t, `
- kubernetes.core.k8s:
    kind: Service
    name: "{{ item }}"
    namespace: "{{ ns }}"
    definition: {spec: {clusterIP: None}}
    wait: true
    wait_sleep: 600
    wait_condition: {type: Ready}
  loop: [survives, vanishes]
  register: waits
  ignore_errors: true
- assert:
    that:
      - waits.results[0] is not failed and waits.results[0].duration < 120
      - waits.results[1] is failed and waits.results[1] is changed
`, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch {
		case !r.URL.Query().Has("watch"):
		case strings.Contains(r.URL.RawQuery, "vanishes"):
			sendAsAdministrator(t, server, http.MethodDelete, r.URL.Path+"/vanishes", "")
		case watches.Add(1) == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		case watches.Load() == 2:
			w.Header().Set("Content-Type", "application/json")
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		default:
			sendAsAdministrator(t, server, http.MethodPatch, r.URL.Path+"/survives/status", readyAt(0))
		}
		server.ServeHTTP(w, r)
	}).Pass(t)
	e2e.WantText(t, output, "it was deleted during the wait")
}

func TestWaitIgnoresConditionOfOlderGeneration(t *testing.T) {
	t.Parallel()
	// A disruption budget has a generation, and keeps conditions that its controller does not know.
	output := playThrough(t, `
- kubernetes.core.k8s:
    api_version: policy/v1
    kind: PodDisruptionBudget
    name: a
    namespace: "{{ ns }}"
    definition: {spec: {minAvailable: "{{ item }}%"}}
  loop: [10, 20]
- kubernetes.core.k8s_info:
    api_version: policy/v1
    kind: PodDisruptionBudget
    name: a
    namespace: "{{ ns }}"
    wait: true
    wait_timeout: 1
    wait_condition: {type: Ready}
`, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Has("fieldSelector") && strings.HasSuffix(r.URL.Path, "/poddisruptionbudgets") {
			sendAsAdministrator(t, server, http.MethodPatch, r.URL.Path+"/a/status", readyAt(1))
		}
		server.ServeHTTP(w, r)
	}).Fail(t)
	e2e.WantText(t, output, "Ready dates from generation 1, and the object is at 2")
}

func TestInfoWarningsAndBrokenAPI(t *testing.T) {
	t.Parallel()
	output := playThrough(t, `
- kubernetes.core.k8s_info: {kind: Pod, namespace: "{{ ns }}", name: missing, label_selectors: [a=b], wait: true, wait_timeout: 0}
  check_mode: true
- kubernetes.core.k8s_info: {kind: Pod, name: missing}
- kubernetes.core.k8s_info: {kind: Job, namespace: "{{ ns }}", wait: true}
  register: job
  failed_when: "'the Job failed' not in job.msg | default('')"
- kubernetes.core.k8s_info: {api_version: metrics.k8s.io/v1beta1, kind: PodMetrics, request_timeout: 1}
  register: broken
  ignore_errors: true
- assert:
    that: broken is failed and 'api_found' not in broken
`, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/apis/metrics.k8s.io/"):
			w.WriteHeader(http.StatusServiceUnavailable)
		case strings.HasSuffix(r.URL.Path, "/jobs"):
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"apiVersion":"batch/v1","kind":"JobList","items":[{"metadata":{"name":"a","namespace":"none"},`+
				`"status":{"conditions":[{"type":"Failed","status":"True"}]}}]}`)
		default:
			server.ServeHTTP(w, r)
		}
	}).Pass(t)
	e2e.WantText(t, output, "have no effect with name", "A real run fails here", "name finds no Pod without namespace")
}
