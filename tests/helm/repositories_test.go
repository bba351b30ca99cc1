//go:build integration

package helm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testserver"
)

// withHelmFiles adds the servers' credentials, both helm commands and --diff to a play, and points Helm's config files
// at a directory that does not exist yet. It returns the play and the paths of those two files.
func withHelmFiles(t *testing.T, p e2e.Play) (_ e2e.Play, repositories, logins string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "helm")
	repositories = filepath.Join(dir, "repositories.yaml")
	logins = filepath.Join(dir, "config.json")
	p.Env = map[string]string{"HELM_REPOSITORY_CONFIG": repositories, "HELM_REGISTRY_CONFIG": logins, "KUBECONFIG": ""}
	p.Args = append(p.Args, "--diff", "-v")
	p.Vars["ns"] = "unused"
	p.Vars["user"] = testserver.ChartUser
	p.Vars["password"] = testserver.ChartPassword
	p.Vars["wrong"] = "wrong-password"
	p.Vars["helm3"] = testenv.Executable("helm-3", "helm")
	p.Vars["helm4"] = testenv.Executable("helm-4", "helm")
	return p, repositories, logins
}

// privateText returns the text of a file, and fails the test unless only its owner can read it.
func privateText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%s is not private: %v, %v", path, info, err)
	}
	return string(text)
}

func TestRepositoryAgreesWithHelm(t *testing.T) {
	t.Parallel()
	private := testserver.StartChartRepository(t, testserver.WithLogin)
	open := testserver.StartChartRepository(t, testserver.WithoutLogin)
	private.Publish(t, testserver.PackageChart(t, testserver.SmallChart(t, "web", "1.0.0")))
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(silent.Close)

	run, repositories, _ := withHelmFiles(t, e2e.Play{
		File: "../testdata/helm_repositories.yml",
		Vars: map[string]any{"url": private.URL, "open_url": open.URL, "silent_url": silent.URL},
	})
	e2e.WantNoText(t, run.Pass(t), testserver.ChartPassword, "wrong-password")
	e2e.WantText(t, privateText(t, repositories), testserver.ChartPassword)
}

func TestRepositoryConcurrentAdds(t *testing.T) {
	t.Parallel()
	run, repositories, _ := withHelmFiles(t, e2e.Play{
		Race: true, Inventory: "fork[0:9] ansible_connection=local\n", Args: []string{"--forks=10"},
		Vars: map[string]any{"url": testserver.StartChartRepository(t, testserver.WithLogin).URL},
		Text: `
- hosts: all
  gather_facts: false
  tasks:
    - kubernetes.core.helm_repository: {name: "{{ item }}", url: "{{ url }}", username: "{{ user }}", password: "{{ password }}"}
      loop: [shared, "{{ inventory_hostname }}"]
`,
	})
	if output := run.Pass(t); strings.Count(output, `"stdout": "\"shared\" has been added`) != 1 {
		t.Errorf("exactly one fork should have added the shared name:\n%s", output)
	}
	list := privateText(t, repositories)
	for fork := range 10 {
		e2e.WantText(t, list, fmt.Sprintf("name: fork%d\n", fork))
	}
}

func TestDamagedHelmFilesAreNotRewritten(t *testing.T) {
	t.Parallel()
	const damaged = `{"password": "old-password", [`
	repositories := e2e.TempFile(t, "repositories.yaml", damaged)
	logins := e2e.TempFile(t, "config.json", damaged)
	output := e2e.Play{
		Env:  map[string]string{"HELM_REPOSITORY_CONFIG": repositories, "HELM_REGISTRY_CONFIG": logins},
		Vars: map[string]any{"ns": "unused", "url": testserver.StartChartRepository(t, testserver.WithoutLogin).URL},
		Text: `
- hosts: localhost
  gather_facts: false
  ignore_errors: true
  tasks:
    - kubernetes.core.helm_repository: {name: team, url: "{{ url }}"}
    - kubernetes.core.helm_registry_auth: {host: "{{ url }}", username: me, password: new-password, plain_http: true}
`,
	}.Pass(t)
	e2e.WantText(t, output, repositories+" is not a valid", logins+" is not a valid", "ignored=2")
	e2e.WantNoText(t, output, "old-password")
	if privateText(t, repositories) != damaged || privateText(t, logins) != damaged {
		t.Error("a damaged file was rewritten")
	}
}
