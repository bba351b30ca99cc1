//go:build integration

package helm

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
	"kubeplay/tests/rig/testserver"
)

// readOnlyKubeconfig returns a kubeconfig through which any write but a dry run fails the test.
func readOnlyKubeconfig(t *testing.T) string {
	t.Helper()
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		isReview := strings.HasSuffix(r.URL.Path, "reviews")
		if r.Method != http.MethodGet && !isReview && (r.Method == http.MethodDelete || !r.URL.Query().Has("dryRun")) {
			t.Errorf("check mode sent %s %s", r.Method, r.URL)
		}
		cluster.ServeHTTP(w, r)
	})
	return e2e.KubeconfigFile(t, front.Cluster(), map[string]any{"token": "dummy"})
}

func TestLaterTasksSeeAPredictedRelease(t *testing.T) {
	t.Parallel()
	for driver, serverSide := range map[string]string{"secret": "false", "configmap": "true"} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			play := shopPlay(t, "predicted.yml")
			play.Vars["server_side"] = serverSide
			play.Args = []string{"--check", "--diff"}
			play.Env = map[string]string{"KUBECONFIG": readOnlyKubeconfig(t), "KUBEPLAY_PLAN": "1", "HELM_DRIVER": driver}
			e2e.WantNoText(t, play.Pass(t), "dummy-word", "ZHVtbXktd29y", "WARNING]: A real run", "Not tried")
			wantChanges(t, play, readResults(t, play), map[string]string{
				"install":  shopInstall,
				"again":    "",
				"upgrade":  "delete ConfigMap dropped, create ConfigMap was-red, update ConfigMap web",
				"rollback": "create ConfigMap dropped, delete ConfigMap was-red, update ConfigMap web",
				"uninstall": "delete ConfigMap capable, delete ConfigMap dropped, delete ConfigMap web, " +
					"delete Deployment web, delete Lamp desk, delete Secret web",
			})
		})
	}
}

func TestPlanListsDrift(t *testing.T) {
	t.Parallel()
	play := shopPlay(t, "plan-drift.yml")
	play.Args = []string{"--check"}
	play.Env = map[string]string{"KUBEPLAY_PLAN": "1"}
	e2e.WantText(t, play.Pass(t), "could not be fully checked for drift")
	results := readResults(t, play)
	wantChanges(t, play, results, map[string]string{
		"reader":    "drift ConfigMap dropped",
		"same":      "drift ConfigMap web, drift ConfigMap dropped, drift Lamp desk",
		"upgrade":   "drift Lamp desk, create ConfigMap dropped, update ConfigMap web",
		"correct":   "update Lamp desk",
		"corrected": "",
		"gone":      "drift Lamp floor",
		"reported":  "drift Job expired, drift Lamp floor",
		"restored":  "create Job expired, create Lamp floor",
	})
	e2e.WantText(t, strings.Join(results["gone"][0].Unknown, "\n"), "may have drifted: ConfigMap ", "now belongs to the release")
	if reader := results["reader"][0]; reader.Changed || len(reader.Unknown) != 1 || results["same"][0].Changed {
		t.Errorf("got %+v for the reader, and %+v for the administrator", reader, results["same"][0])
	}
}

func TestChartFromAPredictedRepository(t *testing.T) {
	t.Parallel()
	repository := testserver.StartChartRepository(t, testserver.WithLogin)
	repository.Publish(t, testserver.PackageChart(t, testserver.SmallChart(t, "web", "1.0.0")))
	play, repositories, _ := withHelmFiles(t, e2e.Play{Args: []string{"--check"}, Vars: map[string]any{"url": repository.URL}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.helm_repository: {name: team, url: "{{ url }}", username: "{{ user }}", password: "{{ password }}"}
      loop: [1, 2]
      register: added
      failed_when: added is failed or added is changed != (item == 1)
    - kubernetes.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: team/web, update_repo_cache: true}
      register: installed
      failed_when: installed is failed or installed.status.chart != 'web-1.0.0'
    - kubernetes.core.helm_template: {chart_ref: team/web}
      register: rendered
      failed_when: rendered is failed or not rendered.stdout
    - kubernetes.core.helm_repository: {name: team, state: absent}
    - kubernetes.core.helm_template: {chart_ref: team/web}
      register: removed
      failed_when: "'repo team not found' not in removed.msg"
`})
	play.Vars["ns"] = testcluster.Namespace(t)
	play.Env["KUBECONFIG"] = readOnlyKubeconfig(t)
	play.Env["KUBEPLAY_PLAN"] = "1"
	e2e.WantNoText(t, play.Pass(t), testserver.ChartPassword)
	if _, err := os.Stat(repositories); !os.IsNotExist(err) {
		t.Errorf("check mode wrote the list of repositories: %v", err)
	}
}
