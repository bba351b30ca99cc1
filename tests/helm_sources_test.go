//go:build integration && !nopods

package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestChartsInstallOnceFromEveryKindOfSource(t *testing.T) {
	t.Parallel()
	const version = "1.0.0+build.7"
	folder := smallChart(t, "web", version)
	archive := packageChart(t, folder)
	open := startChartRepository(t, withoutLogin)
	closed := startChartRepository(t, withLogin)
	openRegistry := startRegistry(t, withoutLogin)
	closedRegistry := startRegistry(t, withLogin)
	open.publish(t, archive)
	closed.publish(t, archive)
	openRegistry.publish(t, archive)
	closedRegistry.publish(t, archive)
	selfSigned := httptest.NewTLSServer(http.FileServer(http.Dir(open.Dir)))
	t.Cleanup(selfSigned.Close)
	stranger := httptest.NewServer(closedRegistry.Handler) // No login is kept for this port.
	t.Cleanup(stranger.Close)

	login := func(password string) string {
		return strings.Replace(closed.URL, "//", "//"+chartUser+":"+password+"@", 1)
	}
	parent := filepath.Dir(tempFile(t, "Chart.yaml", fmt.Sprintf(
		"apiVersion: v2\nname: parent\nversion: %s\ndependencies: [{name: web, version: %[1]s, repository: %q}]\n", version, closed.URL)))
	file := "/" + filepath.Base(archive)
	type options = map[string]any
	output := play{
		File: "testdata/helm_sources.yml",
		Env: map[string]string{
			"HELM_REPOSITORY_CONFIG": tempFile(t, "repositories.yaml", fmt.Sprintf(
				"repositories: [{name: open, url: %s/}, {name: closed, url: %s, username: %s, password: %s}]", open.URL, closed.URL, chartUser, chartPassword)),
			"HELM_REGISTRY_CONFIG": tempFile(t, "config.json", fmt.Sprintf(
				`{"auths": {%q: {"username": %q, "password": %q}}}`, closedRegistry.Host, chartUser, chartPassword)),
		},
		Vars: options{
			"version": version, "parent": parent,
			"sources": []options{
				{"ref": "open/web", "refresh": true},
				{"ref": "closed/web", "version": version},
				{"ref": folder},
				{"ref": archive},
				{"ref": open.URL + file},
				{"ref": selfSigned.URL + file, "insecure": true},
				{"ref": "web", "repo": open.URL + "/"},
				{"ref": "web", "repo": login(chartPassword)},
				{"ref": openRegistry.URL + "/web"},
				{"ref": closedRegistry.URL + "/web", "version": version},
				{"ref": parent, "dependencies": true},
			},
			"refused": []options{
				{"ref": "web", "repo": login("not-" + chartPassword), "cause": "401"},
				{"ref": "open/web", "version": "9.9.9", "cause": "9.9.9"},
				{"ref": selfSigned.URL + file, "cause": "certificate"},
				{"ref": "oci://" + stranger.Listener.Addr().String() + "/charts/web", "version": version, "cause": "credential"},
			},
		},
	}.pass(t)
	if strings.Contains(output, chartPassword) {
		t.Errorf("the password is shown:\n%s", output)
	}
	if _, err := os.Stat(filepath.Join(parent, "Chart.lock")); err != nil {
		t.Error(err)
	}
}

func TestValuesReachTheChartAsGiven(t *testing.T) {
	t.Parallel()
	server := startChartRepository(t, withoutLogin)
	if err := os.WriteFile(filepath.Join(server.Dir, "values.yaml"), []byte("nested: {url: 3}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	play{
		File: "testdata/helm_values.yml",
		Args: []string{"--vault-password-file", tempFile(t, "password", "open sesame")},
		Vars: map[string]any{
			"chart":   smallChart(t, "web", "1.0.0"),
			"first":   tempFile(t, "it's a file.yaml", "\uFEFFgreeting: file\r\nnested: {first: 1, both: first}\r\n"),
			"vaulted": filepath.Join(t.TempDir(), "vaulted.yaml"),
			"url":     server.URL + "/values.yaml",
			"note":    tempFile(t, "a note", "from a file"),
		},
	}.pass(t)
}
