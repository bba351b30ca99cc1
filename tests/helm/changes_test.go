//go:build integration

package helm

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// lampsCRD is the CRD lamps of the playbooks' variables, with a schema. Its argument is the group.
const lampsCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.%[1]s, annotations: {helm.sh/hook: crd-install}}
spec:
  group: %[1]s
  scope: Namespaced
  names: {plural: lamps, kind: Lamp}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties: {spec: {type: object, properties: {colour: {type: string}, watts: {type: integer, default: 40}}}}
`

// shopPlay returns a play with the variables chart, which is like the chart named given with a CRD in its crds directory,
// and results, the file for readResults.
func shopPlay(t *testing.T, file string) e2e.Play {
	t.Helper()
	namespace := testcluster.Namespace(t)
	chart := e2e.WriteTree(t, map[string]string{
		"Chart.yaml":             "{apiVersion: v2, name: shop, version: 1.0.0}",
		"crds/lamps.yaml":        fmt.Sprintf(lampsCRD, namespace+".example.test"),
		"templates/objects.yaml": "{{ range .Values.objects }}\n---\n{{ tpl . $ }}\n{{ end }}",
	})
	vars := map[string]any{"ns": namespace, "chart": chart, "results": filepath.Join(t.TempDir(), "results.json")}
	return e2e.Play{File: "../testdata/helm/" + file, Vars: vars}
}

// taskResult holds the keys of a result that say what a task changes.
type taskResult struct {
	Changed bool
	Changes []struct{ Action, APIVersion, Kind, Namespace, Name, Diff string }
	Unknown []string
	Diff    struct{ Prepared string }
}

// listed returns the changes as "action Kind name", with commas between them. It cuts the group off a CRD's name, and the test's
// prefix off a namespace's.
func (r taskResult) listed(namespace string) string {
	var lines []string
	for _, change := range r.Changes {
		name, _, _ := strings.Cut(strings.TrimPrefix(change.Name, namespace+"-"), ".")
		lines = append(lines, change.Action+" "+change.Kind+" "+name)
	}
	return strings.Join(lines, ", ")
}

// readResults returns the results that a shopPlay has saved, by the name of their step.
func readResults(t *testing.T, play e2e.Play) (results map[string][]taskResult) {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprint(play.Vars["results"]))
	testfaults.Must(t, err)
	testfaults.Must(t, json.Unmarshal(text, &results))
	return results
}

// wantChanges checks that every result of each step lists the wanted changes.
func wantChanges(t *testing.T, play e2e.Play, results map[string][]taskResult, want map[string]string) {
	t.Helper()
	for step, changes := range want {
		if len(results[step]) == 0 {
			t.Errorf("%s has no result", step)
		}
		for i, result := range results[step] {
			if got := result.listed(fmt.Sprint(play.Vars["ns"])); got != changes {
				t.Errorf("result %d of %s lists\n%s\nwant\n%s\n%s", i, step, got, changes, result.Diff.Prepared)
			}
		}
	}
}

const shopInstall = "create ConfigMap capable, create ConfigMap dropped, create ConfigMap kept, create ConfigMap web, " +
	"create CustomResourceDefinition lamps, create Deployment web, create Lamp desk, create Namespace shop, create Secret web"

func TestPreviewListsWhatTheRealRunChanges(t *testing.T) {
	t.Parallel()
	for _, serverSide := range []string{"false", "true"} {
		t.Run("server_side="+serverSide, func(t *testing.T) {
			t.Parallel()
			play := shopPlay(t, "changes.yml")
			play.Vars["server_side"] = serverSide
			e2e.WantNoText(t, play.Pass(t), "dummy-word", "ZHVtbXktd29y", "LWR1bW15LXdv", "uid:", "managedFields")
			results := readResults(t, play)
			wantChanges(t, play, results, map[string]string{
				"install":     shopInstall,
				"upgrade":     "delete ConfigMap dropped, update ConfigMap web, update Deployment web, update Lamp desk, update Secret web",
				"values_only": "update Release web",
				"atomic":      "",
				"rollback":    "create ConfigMap dropped, update ConfigMap web",
				"adopt":       "update ConfigMap adopted",
				"halfway":     "update ConfigMap web",
				"force":       "update ConfigMap web",
				"uninstall":   "delete ConfigMap capable, delete ConfigMap web, delete Deployment web, delete Lamp desk, delete Secret web",
			})
			for step, both := range results {
				for i, change := range both[0].Changes {
					actual := both[len(both)-1].Changes
					if i < len(actual) && (change.Namespace != actual[i].Namespace || change.APIVersion != actual[i].APIVersion) {
						t.Errorf("%s: the preview has %+v, and the real run %+v", step, change, actual[i])
					}
				}
			}
			upgrade := results["upgrade"]
			e2e.WantText(t, upgrade[0].Diff.Prepared, "-  replicas: 1\n+  replicas: 0", "-  colour: green\n+  colour: red", "before: Lamp ")
			e2e.WantText(t, strings.Join(upgrade[0].Unknown, "\n"), "post-upgrade hooks: ConfigMap hook")
			e2e.WantText(t, results["values_only"][0].Diff.Prepared, "-revision: 2\n+revision: 3")
			if upgrade[0].Diff != upgrade[1].Diff || len(upgrade[1].Unknown) > 0 {
				t.Errorf("the preview gave %+v, and the real run %+v", upgrade[0], upgrade[1])
			}
		})
	}
}
