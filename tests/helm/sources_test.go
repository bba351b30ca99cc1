//go:build integration && !nopods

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
	"kubeplay/tests/rig/testserver"
)

func TestChartSources(t *testing.T) {
	t.Parallel()
	const version = "1.0.0+build.7"
	dir := testserver.SmallChart(t, "web", version)
	archive := testserver.PackageChart(t, dir)
	open := testserver.StartChartRepository(t, testserver.WithoutLogin)
	closed := testserver.StartChartRepository(t, testserver.WithLogin)
	openRegistry := testserver.StartRegistry(t, testserver.WithoutLogin)
	closedRegistry := testserver.StartRegistry(t, testserver.WithLogin)
	open.Publish(t, archive)
	closed.Publish(t, archive)
	openRegistry.Publish(t, archive)
	closedRegistry.Publish(t, archive)
	selfSigned := httptest.NewTLSServer(http.FileServer(http.Dir(open.Dir)))
	t.Cleanup(selfSigned.Close)
	otherPort := httptest.NewServer(closedRegistry.Handler) // No login is kept for this port.
	t.Cleanup(otherPort.Close)

	login := func(password string) string {
		return strings.Replace(closed.URL, "//", "//"+testserver.ChartUser+":"+password+"@", 1)
	}
	parent := filepath.Dir(e2e.TempFile(t, "Chart.yaml", fmt.Sprintf(
		"apiVersion: v2\nname: parent\nversion: %s\ndependencies: [{name: web, version: %[1]s, repository: %q}]\n", version, closed.URL)))
	file := "/" + filepath.Base(archive)
	repositories := fmt.Sprintf("repositories: [{name: open, url: %s/}, {name: closed, url: %s, username: %s, password: %s}]",
		open.URL, closed.URL, testserver.ChartUser, testserver.ChartPassword)
	type options = map[string]any
	output := e2e.Play{
		File: "../testdata/helm_sources.yml",
		Env: map[string]string{
			"HELM_REPOSITORY_CONFIG": e2e.TempFile(t, "repositories.yaml", repositories),
			"HELM_REGISTRY_CONFIG":   closedRegistry.LoginFile(t),
		},
		Vars: options{
			"version": version, "parent": parent,
			"sources": []options{
				{"ref": "open/web", "refresh": true},
				{"ref": "closed/web", "version": version},
				{"ref": dir},
				{"ref": archive},
				{"ref": open.URL + file},
				{"ref": selfSigned.URL + file, "insecure": true},
				{"ref": "web", "repo": open.URL + "/"},
				{"ref": "web", "repo": login(testserver.ChartPassword)},
				{"ref": openRegistry.URL + "/web"},
				{"ref": closedRegistry.URL + "/web", "version": version},
				{"ref": parent, "dependencies": true},
			},
			"refused": []options{
				{"ref": "web", "repo": login("not-" + testserver.ChartPassword), "cause": "401"},
				{"ref": "open/web", "version": "9.9.9", "cause": "9.9.9"},
				{"ref": selfSigned.URL + file, "cause": "certificate"},
				{"ref": "oci://" + otherPort.Listener.Addr().String() + "/charts/web", "version": version, "cause": "credential"},
			},
		},
	}.Pass(t)
	e2e.WantNoText(t, output, testserver.ChartPassword)
	if _, err := os.Stat(filepath.Join(parent, "Chart.lock")); err != nil {
		t.Error(err)
	}
}

func TestValuesReachChartUnchanged(t *testing.T) {
	t.Parallel()
	server := testserver.StartChartRepository(t, testserver.WithoutLogin)
	if err := os.WriteFile(filepath.Join(server.Dir, "values.yaml"), []byte("nested: {url: 3}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	e2e.Play{
		File: "../testdata/helm_values.yml",
		Args: []string{"--vault-password-file", e2e.TempFile(t, "password", "open sesame")},
		Vars: map[string]any{
			"chart":   testserver.SmallChart(t, "web", "1.0.0"),
			"first":   e2e.TempFile(t, "it's a file.yaml", "\uFEFFgreeting: file\r\nnested: {first: 1, both: first}\r\n"),
			"vaulted": filepath.Join(t.TempDir(), "vaulted.yaml"),
			"url":     server.URL + "/values.yaml",
			"note":    e2e.TempFile(t, "a note", "from a file"),
		},
	}.Pass(t)
}
