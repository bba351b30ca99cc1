//go:build !nopods

package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kubeplay/internal/cluster/clustertest"
	"kubeplay/internal/testcluster"
)

// yamlList matches a block of code, fenced or indented, that is a list of mappings: plays or tasks.
var yamlList = regexp.MustCompile("(?m)^```\\w*\\n(- [\\w.]+:(?s:.*?))^```|^\\n((?:    - [\\w.]+:.*\\n)(?:    .*\\n|\\n)*)")

// examplesInTheManual returns every play and task in the README and docs, with this test's names in place of the reader's.
func examplesInTheManual(t *testing.T, names *strings.Replacer) (plays, tasks []map[string]any) {
	t.Helper()
	pages, err := filepath.Glob("../docs/*.md")
	clustertest.Must(t, err)
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		clustertest.Must(t, err)
		for _, block := range yamlList.FindAllStringSubmatch(string(text), -1) {
			var entries []map[string]any
			if err := yaml.Unmarshal([]byte(names.Replace(block[1]+block[2])), &entries); err != nil || len(entries) == 0 {
				t.Fatalf("%s: %v:\n%s", page, err, block[0])
			}
			if entries[0]["hosts"] != nil {
				plays = append(plays, entries...)
			} else {
				tasks = append(tasks, entries...)
			}
		}
	}
	return plays, tasks
}

// An example that needs a further file or object gets it in testdata/manual.
func TestEveryPlayAndTaskInTheManualRuns(t *testing.T) {
	t.Parallel()
	namespace, project := testcluster.Namespace(t), t.TempDir()
	clustertest.Must(t, os.CopyFS(project, os.DirFS("testdata/manual")))
	plays, tasks := examplesInTheManual(t, strings.NewReplacer(
		"namespace: shop", "namespace: "+namespace, "/etc/kubernetes/admin.conf", "/run/homes/root/.kube/config"))
	for name, entries := range map[string][]map[string]any{"plays.yml": plays, "tasks.yml": tasks} {
		if len(entries) == 0 {
			t.Fatalf("no example was found for %s", name)
		}
		clustertest.File(t, project, name, entries)
	}
	play{
		File:      filepath.Join(project, "manual.yml"),
		Inventory: sshInventory(sshHost(t), "[control_plane]", "node ansible_pipelining=true"),
		Vars:      map[string]any{"ns": namespace},
		Env:       map[string]string{"ANSIBLE_GATHERING": "explicit"},
	}.pass(t)
}
