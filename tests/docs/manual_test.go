//go:build integration && !nopods

package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// yamlList matches a block of code, fenced or indented, that is a list of mappings: plays or tasks.
var yamlList = regexp.MustCompile("(?m)^```\\w*\\n(- [\\w.]+:(?s:.*?))^```|^\\n((?:    - [\\w.]+:.*\\n)(?:    .*\\n|\\n)*)")

// manualExamples returns every play and task in the pages of docs, after replacing names in them.
// It leaves out getting-started.md, which has its own test.
func manualExamples(t *testing.T, names *strings.Replacer) (plays, tasks []map[string]any) {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	testfaults.Must(t, err)
	for _, page := range pages {
		if filepath.Base(page) == "getting-started.md" {
			continue
		}
		for _, block := range yamlList.FindAllStringSubmatch(readText(t, page), -1) {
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

// If an example needs a further file or object, add that to tests/testdata/manual.
func TestManualPlaysAndTasks(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	project := t.TempDir()
	testfaults.Must(t, os.CopyFS(project, os.DirFS("../testdata/manual")))
	plays, tasks := manualExamples(t, strings.NewReplacer(
		"namespace: shop", "namespace: "+namespace, "/etc/kubernetes/admin.conf", "/run/homes/root/.kube/config",
		"busybox:1.37", "registry.test/busybox:1"))
	for name, entries := range map[string][]map[string]any{"plays.yml": plays, "tasks.yml": tasks} {
		if len(entries) == 0 {
			t.Fatalf("no example was found for %s", name)
		}
		testfaults.File(t, project, name, entries)
	}
	e2e.Play{
		File:      filepath.Join(project, "manual.yml"),
		Inventory: e2e.SSHInventory(e2e.SSHHost(t), "[control_plane]", "node ansible_pipelining=true"),
		Vars:      map[string]any{"ns": namespace},
		Env:       map[string]string{"ANSIBLE_GATHERING": "explicit"},
	}.Pass(t)
}

// blockIn returns the first fenced code block that begins with start, from a page in docs.
func blockIn(t *testing.T, page, start string) string {
	t.Helper()
	block := regexp.MustCompile("(?m)^```\\w*\\n(" + regexp.QuoteMeta(start) + "(?s:.*?))^```").FindStringSubmatch(readPage(t, page))
	if block == nil {
		t.Fatalf("%s has no example that starts with %q", page, start)
	}
	return block[1]
}

func TestManualInventoriesAndEnvironment(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	project := t.TempDir()
	plugin := testfaults.NewPlugin(t, `respond '{"token":"dummy"}'`)
	staging := testfaults.Kubeconfig("staging", testfaults.NewFront(t, nil).Cluster(), plugin.User())
	env := map[string]string{"KUBECONFIG": testfaults.File(t, project, "kubeconfig", staging)}
	create := blockIn(t, "authentication.md", "environment:") + `
hosts: localhost
gather_facts: false
tasks:
  - kubeplay.core.k8s:
      wait: true
      definition:
        kind: Pod
        metadata: {name: web-0, namespace: "{{ ns }}", labels: {app: web}}
        spec: {terminationGracePeriodSeconds: 0, containers: [{name: app, image: "registry.test/busybox:1"}]}
    loop: [1, 2]
`
	e2e.Play{Env: env, Vars: map[string]any{"ns": namespace}, Text: "- " + strings.ReplaceAll(create, "\n", "\n  ")}.Pass(t)
	if plugin.Runs() < 2 {
		t.Errorf("two tasks ran the credential plugin %d times", plugin.Runs())
	}

	names := strings.NewReplacer(
		"[shop]", "["+namespace+"]",
		"=demo", "="+namespace,
		"_shop_", "_"+strings.ReplaceAll(namespace, "-", "_")+"_")
	testfaults.File(t, project, "k8s.yml", names.Replace(blockIn(t, "connection.md", "plugin:")))
	testfaults.File(t, project, "hosts", names.Replace(blockIn(t, "connection.md", "web-0 ")))
	documented := names.Replace(blockIn(t, "connection.md", "ansible "))
	for _, command := range []string{documented, "ansible -i hosts web-0 -m raw -a hostname"} {
		e2e.WantText(t, e2e.InDirectory(project, env, strings.Fields(command)...).Pass(t), "rc=0 >>\nweb-0")
	}
}
