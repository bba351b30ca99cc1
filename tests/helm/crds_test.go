//go:build integration

package helm

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// crdText returns a namespaced CRD. Each version is "NAME PROPERTIES", and the last one is stored.
func crdText(group, kind, labels string, versions ...string) string {
	plural := strings.ToLower(kind) + "s"
	var text strings.Builder
	fmt.Fprintf(&text, "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: %s.%s, labels: {%s}}\n"+
		"spec:\n  group: %[2]s\n  scope: Namespaced\n  names: {plural: %[1]s, kind: %[4]s}\n  versions:\n", plural, group, labels, kind)
	for i, version := range versions {
		name, properties, _ := strings.Cut(version, " ")
		fmt.Fprintf(&text, "    - {name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {%s}}}}\n",
			name, i == len(versions)-1, properties)
	}
	return text.String()
}

// crdsPlay returns a play whose variable charts is a directory with these versions of one chart:
//
//   - old has the CRD of Backup, that of Vault in two subcharts, that of Unused in a disabled one, and a ConfigMap.
//   - edited differs from it only in its crds directory, where a field and a label have replaced others.
//   - new adds the version v2 to Backup, and the CRD of Restore, which is too large for a last-applied annotation,
//     and has a resourceVersion as if it was exported.
//   - stray changes Backup, and has a kustomization among its CRDs.
//   - dropping has only v2 of Backup, and changes Vault.
//   - plain has no crds directory.
func crdsPlay(t *testing.T, file string) e2e.Play {
	t.Helper()
	namespace := testcluster.Namespace(t)
	group := namespace + ".example.test"
	const keep, encrypt = "keep: {type: integer, default: 7}", "encrypt: {type: boolean}"
	const objects = "{{ range .Values.objects }}\n---\n{{ tpl . $ }}\n{{ end }}"
	note := "\n---\n# Nothing.\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {text: %s}}"
	large := crdText(group, "Restore", "", "v1 from: {type: string, description: "+strings.Repeat("x", 300_000)+"}")
	large = strings.Replace(large, "metadata: {", "metadata: {resourceVersion: '7', ", 1)
	files := map[string]string{
		"stray/crds/kustomization.yaml": "{kind: Kustomization, resources: [all.yaml]}",
		"plain/Chart.yaml":              "{apiVersion: v2, name: plain, version: 1.0.0}",
		"plain/templates/objects.yaml":  objects,
	}
	for name, chart := range map[string]struct{ version, crds, vault string }{
		"old":      {"1.0.0", crdText(group, "Backup", "era: old", "v1 "+keep) + fmt.Sprintf(note, "a"), ""},
		"edited":   {"1.0.0", crdText(group, "Backup", "tier: gold", "v1 "+encrypt) + fmt.Sprintf(note, "b"), ""},
		"new":      {"2.0.0", crdText(group, "Backup", "tier: gold", "v1 "+encrypt+", "+keep, "v2 "+encrypt) + "---\n" + large, ""},
		"stray":    {"3.0.0", crdText(group, "Backup", "", "v1 ", "v2 "), ""},
		"dropping": {"3.0.0", crdText(group, "Backup", "tier: gold", "v2 "+encrypt), keep},
	} {
		files[name+"/Chart.yaml"] = "{apiVersion: v2, name: op, version: " + chart.version +
			", dependencies: [{name: a, version: 1.0.0}, {name: b, version: 1.0.0}, {name: c, version: 1.0.0, condition: c.enabled}]}"
		files[name+"/values.yaml"] = "c: {enabled: false}"
		files[name+"/templates/objects.yaml"] = objects
		files[name+"/crds/all.yaml"] = chart.crds
		for subchart, kind := range map[string]string{"a": "Vault", "b": "Vault", "c": "Unused"} {
			files[name+"/charts/"+subchart+"/Chart.yaml"] = "{apiVersion: v2, name: " + subchart + ", version: 1.0.0}"
			files[name+"/charts/"+subchart+"/crds/crd.yaml"] = crdText(group, kind, "from: chart", "v1 "+chart.vault)
		}
	}
	return e2e.Play{File: "../testdata/helm/" + file, Vars: map[string]any{
		"ns": namespace, "group": group, "charts": e2e.WriteTree(t, files), "results": filepath.Join(t.TempDir(), "results.json"),
	}}
}

const (
	crdsInstall = "create ConfigMap note, create CustomResourceDefinition backups, create CustomResourceDefinition vaults"
	crdsUpgrade = "create Backup nightly, update CustomResourceDefinition backups, create CustomResourceDefinition restores"
)

func TestCRDsAreUpdated(t *testing.T) {
	t.Parallel()
	for _, serverSide := range []string{"false", "true"} {
		t.Run("server_side="+serverSide, func(t *testing.T) {
			t.Parallel()
			play := crdsPlay(t, "crds.yml")
			play.Vars["server_side"] = serverSide
			play.Pass(t)
			results := readResults(t, play)
			wantChanges(t, play, results, map[string]string{
				"install": crdsInstall,
				"update":  "update CustomResourceDefinition backups",
				"upgrade": crdsUpgrade,
			})
			update := results["update"]
			e2e.WantText(t, update[0].Diff.Prepared, "-    era: old", "+    tier: gold", "-          keep:", "+          encrypt:")
			if update[0].Diff != update[1].Diff {
				t.Errorf("the preview gave %s, and the real run %s", update[0].Diff, update[1].Diff)
			}
		})
	}
}

func TestCRDsThatMustNotBeOverwritten(t *testing.T) {
	t.Parallel()
	crdsPlay(t, "crds-guards.yml").Pass(t)
}

func TestCheckPredictsCRDsAndFailures(t *testing.T) {
	t.Parallel()
	play := crdsPlay(t, "crds-check.yml")
	play.Args = []string{"--check", "--diff"}
	e2e.WantNoText(t, play.Pass(t), "WARNING]: A real run", "Not tried")
	wantChanges(t, play, readResults(t, play), map[string]string{"upgrade": crdsUpgrade, "again": ""})
}

func TestChartWithoutCRDsAsksForNone(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if strings.Contains(r.URL.Path, "customresourcedefinitions") || strings.Contains(r.URL.Path, "/openapi/v3/apis/") {
			t.Errorf("the task sent %s %s", r.Method, r.URL)
		}
		cluster.ServeHTTP(w, r)
	})
	play := crdsPlay(t, "")
	play.File = ""
	play.Env = map[string]string{"KUBECONFIG": e2e.KubeconfigFile(t, front.Cluster(), map[string]any{"token": "dummy"})}
	play.Text = `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.helm: {name: op, namespace: "{{ ns }}", chart_ref: "{{ charts }}/plain", crds: "{{ item }}"}
      loop: [update, install]
`
	play.Pass(t)
}
