//go:build integration

package objects

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

func TestAtomicSurvivesLostResponses(t *testing.T) {
	eachApply(t, func(r release) {
		paths := []string{"configmaps/settings", "configmaps/new"}
		r.pass(configMap("settings", "a: old, b: old"))
		before := r.state(paths...)

		losesAll := r.through(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			if isWrite(request) && !strings.Contains(request.URL.Path, "services") {
				testfaults.LoseResponse(w, request, server)
			}
			server.ServeHTTP(w, request)
		})
		result := losesAll.run(configMap("settings", "a: new, c: new"), configMap("new", ""), service("Invalid", "type: None"))
		r.wantFailure(result, "new settings", "", "The task was rolled back.")
		r.wantState(before, paths...)

		// The task's own write, and then the rollback's first, are carried out and get no response in all of request_timeout.
		var writes atomic.Int32
		var outageEnds atomic.Int64
		stalls := r.through(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			if isWrite(request) && writes.Add(1) <= 2 {
				testfaults.ServeWithoutResponse(request, server)
				outageEnds.Store(time.Now().Add(1500 * time.Millisecond).UnixNano())
			}
			if time.Now().UnixNano() < outageEnds.Load() {
				testfaults.Stall(w, request, server)
				return
			}
			server.ServeHTTP(w, request)
		})
		r.wantFailure(stalls.with("request_timeout: 1").run(configMap("settings", "a: new")), "settings", "", "The task was rolled back.")
		r.wantState(before, paths...)
	})
}

func TestAtomicReportsServerThatIsDown(t *testing.T) {
	eachApply(t, func(r release) {
		r.pass(configMap("first", "a: old"), configMap("second", "a: old"))
		var down atomic.Bool
		fails := r.through(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			if isWrite(request) && strings.HasSuffix(request.URL.Path, "/second") {
				down.Store(true)
			}
			if down.Load() {
				testfaults.Stall(w, request, server)
				return
			}
			server.ServeHTTP(w, request)
		})
		result := fails.with("request_timeout: 1").run(configMap("new", ""), configMap("first", "a: new"), configMap("second", "a: new"))
		r.wantFailure(result, "", "first new", "The rollback failed.", "Not rolled back: ConfigMap NS/first: ",
			"Not rolled back: ConfigMap NS/new: ", "its write may have been carried out: ConfigMap NS/second: ")
	})
}

func TestAtomicNeedsNoOtherPermissionToRestore(t *testing.T) {
	eachApply(t, func(r release) {
		r.pass(service("web", "ports: [{port: 80}]"))
		before := r.state("services/web")
		unused := http.MethodPut
		if strings.Contains(r.options, "force") {
			unused = http.MethodPatch
		}
		restricted := r.through(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			isList := request.Method == http.MethodGet && strings.Count(request.URL.Path, "/") == 5
			if isList || request.Method == unused {
				testfaults.Reject(w, http.StatusForbidden, "forbidden")
				return
			}
			server.ServeHTTP(w, request)
		})
		result := restricted.run(
			service("web", "ports: [{port: 81}]"), service("new", "ports: [{port: 80}]"), configMap("new", ""), rejected)
		r.wantFailure(result, "new web", "new", "Kept: ConfigMap NS/new: it may be in use", "needs permission to list pods")
		r.wantState(before, "services/web", "services/new")
	}, "replace")
}

// A task that finds its definition written by another run must not succeed when that run has rolled it back.
func TestAtomicFailsIfAnotherRunRollsBack(t *testing.T) {
	eachApply(t, func(r release) {
		r.pass(deployment("{name: web, image: new}"))
		var once sync.Once
		waiting := r.through(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			if request.URL.Query().Has("watch") {
				once.Do(func() {
					r.pass(deployment("{name: web, image: old}"))
					r.patch(webDeployment, types.MergePatchType, "spec: {minReadySeconds: 1}")
				})
			}
			server.ServeHTTP(w, request)
		})
		result := waiting.with("wait_for: ['jsonpath={.spec.minReadySeconds}']").run(deployment("{name: web, image: new}"))
		r.wantFailure(result, "", "", "no longer matches its definition", "there was nothing to roll back")
	})
}

// A cancelled job must not leave the failed release behind (helm/helm#8040).
func TestAtomicRollsBackOnInterrupt(t *testing.T) {
	eachApply(t, func(r release) {
		set := r.with("prune: {set: shop}")
		set.pass(deployment("{name: web, image: old}"), configMap("settings", "a: old"))
		before := r.state(webDeployment, "configmaps/settings")
		// The new ConfigMap can only go once the rollback has waited for this pod to be removed.
		web := deployment("{name: web, image: new, envFrom: [{configMapRef: {name: new}}]}")
		web = strings.NewReplacer("replicas: 0", "replicas: 1", "\n\t\t", " ").Replace(web)
		run := e2e.Play{Vars: map[string]any{"ns": r.namespace}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {namespace: "{{ ns }}", atomic: true, wait_for: ["jsonpath={.never}"], ` + set.options + `,
        definition: [` + web + ", " + configMap("settings", "a: new") + ", " + configMap("new", "") + `]}
`}.Start(r.t)
		if !e2e.Eventually(time.Minute, func() bool { return r.get("configmaps/new") != nil }) {
			r.t.Fatalf("the task wrote nothing:\n%s", run.Output())
		}
		run.Interrupt(r.t)
		run.Wait(r.t)
		e2e.WantNoEngineSoon(r.t, run)
		r.wantState(before, webDeployment, "configmaps/settings", "configmaps/new")
		r.wantMembers("ConfigMap/NS/settings Deployment.apps/NS/web")
	})
}
