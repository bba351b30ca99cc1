//go:build integration && !nopods

package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
	"kubeplay/tests/rig/testserver"
)

// guideProject returns a directory with the manifests of docs/getting-started.md,
// and a replacer that swaps that page's namespace and image for the test's.
func guideProject(t *testing.T, namespace string) (string, *strings.Replacer) {
	t.Helper()
	names := strings.NewReplacer(
		"namespace: shop", "namespace: "+namespace,
		"{name: shop}", "{name: "+namespace+"}",
		`"shop"`, `"`+namespace+`"`,
		"busybox:1.37", "registry.test/busybox:1")
	project := e2e.WriteTree(t, map[string]string{"manifests/web.yml": names.Replace(blockIn(t, "getting-started.md", "apiVersion:"))})
	return project, names
}

func TestGettingStartedAndReadme(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t) + "-shop"
	project, names := guideProject(t, namespace)
	run := func(page string, flags ...string) string {
		testfaults.File(t, project, "site.yml", names.Replace(blockIn(t, page, "- hosts:")))
		return e2e.InDirectory(project, nil, append([]string{"ansible-playbook", "site.yml"}, flags...)...).Pass(t)
	}
	testfaults.File(t, project, "site.yml", names.Replace(blockIn(t, "../README.md", "- hosts:")))
	plan := e2e.InDirectory(project, nil, e2e.Installed(t).Binary, "plan", "site.yml").Fail(t)
	// The test's namespace and cluster have other names, which also changes the width of the table's columns.
	_, table, _ := strings.Cut(blockIn(t, "../README.md", "Cluster "), "\n")
	plan = strings.ReplaceAll(plan, namespace, "shop")
	e2e.WantText(t, strings.Join(strings.Fields(plan), " "), strings.Join(strings.Fields(table), " "))

	e2e.WantText(t, run("getting-started.md"), "changed=1 ", `"page.content": "Hello\n"`)
	e2e.WantText(t, run("../README.md"), "ok=2 ", "changed=0 ")
	manifests := names.Replace(blockIn(t, "getting-started.md", "apiVersion:"))
	testfaults.File(t, project, "manifests/web.yml", strings.Replace(manifests, "Hello", "Welcome", 1))
	e2e.WantText(t, run("getting-started.md", "--check", "--diff"), "changed=1 ", "Welcome")
	command, arguments, _ := strings.Cut(names.Replace(blockIn(t, "getting-started.md", "ansible localhost")), "'")
	adHoc := e2e.InDirectory(project, nil, append(strings.Fields(command), strings.Trim(arguments, "'\n"))...)
	e2e.WantText(t, adHoc.Pass(t), "CHANGED", `"kind": "Namespace"`)
}

// recipeRow matches a table row of docs/recipes.md, and captures its description, its module and its arguments.
var recipeRow = regexp.MustCompile("(?m)^\\| (.+) \\| `(\\w+): (.+)` \\|$")

func TestRecipes(t *testing.T) {
	t.Parallel()
	_, namespace := e2e.FakeNode(t)
	project, names := guideProject(t, namespace)
	testfaults.Must(t, os.CopyFS(project, os.DirFS("../testdata/recipes")))
	repository := testserver.StartChartRepository(t, testserver.WithoutLogin)
	repository.Publish(t, testserver.PackageChart(t, testserver.SmallChart(t, "web", "1.0.0")))
	page := readPage(t, "recipes.md")
	text := strings.NewReplacer("node-7", namespace, "https://charts.example.com", repository.URL).Replace(names.Replace(page))

	clusterWide := []string{"k8s_taint", "k8s_drain", "k8s_cluster_info", "kubeconfig", "helm_repository", "helm_pull", "helm_plugin_info"}
	var tasks []any
	for _, row := range recipeRow.FindAllStringSubmatch(text, -1) {
		args := map[string]any{}
		testfaults.Must(t, yaml.Unmarshal([]byte(row[3]), &args))
		if row[2] == "helm_template" {
			args["release_namespace"] = namespace
		} else if !slices.Contains(clusterWide, row[2]) {
			args["namespace"] = namespace
		}
		tasks = append(tasks, map[string]any{"name": row[1], "kubeplay.core." + row[2]: args})
	}
	if rows := strings.Count(text, "\n| `"); len(tasks) != rows {
		t.Fatalf("%d of the %d rows were read", len(tasks), rows)
	}
	testfaults.File(t, project, "site.yml", []any{map[string]any{"hosts": "localhost", "gather_facts": false, "tasks": tasks}})
	output := e2e.Play{File: filepath.Join(project, "site.yml"), Vars: map[string]any{"ns": namespace}}.Pass(t)
	e2e.WantText(t, output, "skipped=0 ")
	e2e.WantNoText(t, output, "no effect", "not found")
}
