// Package testserver starts the servers, other than the cluster, that modules talk to: chart repositories, OCI registries and LDAP.
// Each listens on loopback, and lasts as long as the test:
//
//	archive := testserver.PackageChart(t, testserver.SmallChart(t, "web", "1.0.0"))
//	repository := testserver.StartChartRepository(t, testserver.WithLogin)
//	repository.Publish(t, archive) // at repository.URL + "/web-1.0.0.tgz"
//	registry := testserver.StartRegistry(t, testserver.WithoutLogin)
//	registry.Publish(t, archive) // at registry.URL + "/web", with plain_http
//
// A file that calls StartRegistry or StartLDAP has the build constraint !nopods, since those servers come from Debian.
package testserver

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// Login says whether a server requires ChartUser and ChartPassword.
type Login bool

// The values of Login.
const (
	WithLogin    Login = true
	WithoutLogin Login = false
)

// The credentials that a chart repository or a registry accepts.
const (
	ChartUser     = "reader"
	ChartPassword = "s3cret-of-charts"
)

const smallChartTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ .Values.greeting | quote }}
  version: {{ .Chart.Version | quote }}
`

// SmallChart writes a chart and returns its directory. The chart renders one ConfigMap, named after the release,
// which holds the chart's version and the value greeting, "hello" by default.
func SmallChart(t *testing.T, name, version string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	testfaults.Must(t, os.MkdirAll(filepath.Join(dir, "templates"), 0o700))
	for path, text := range map[string]string{
		"Chart.yaml":               fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version),
		"values.yaml":              "greeting: hello\n",
		"templates/configmap.yaml": smallChartTemplate,
	} {
		testfaults.Must(t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
	}
	return dir
}

// PackageChart runs `helm package` on a chart's directory, and returns the path of the archive.
func PackageChart(t *testing.T, dir string) string {
	t.Helper()
	destination := t.TempDir()
	RunHelm(t, "package", dir, "--destination", destination)
	archives, _ := filepath.Glob(filepath.Join(destination, "*.tgz"))
	if len(archives) != 1 {
		t.Fatalf("helm package made %v", archives)
	}
	return archives[0]
}

// RunHelm runs the real helm command with an empty home directory and no cluster, and expects success.
func RunHelm(t *testing.T, args ...string) {
	t.Helper()
	environment := testenv.Ansible{Toolset: "helm-4", Home: t.TempDir()}
	helm := e2e.Launch(t, time.Minute, func(ctx context.Context) *exec.Cmd { return environment.Command(ctx, "helm", args...) })
	if output, code := helm.Wait(t); code != 0 {
		t.Fatalf("helm %s ended with status %d:\n%s", args[0], code, output)
	}
}

// ChartRepository serves a directory over HTTP.
type ChartRepository struct {
	URL string // http://127.0.0.1:PORT
	Dir string
}

// StartChartRepository serves a repository that has no charts yet.
func StartChartRepository(t *testing.T, login Login) ChartRepository {
	t.Helper()
	dir := filepath.Dir(e2e.TempFile(t, "index.yaml", "apiVersion: v1\nentries: {}\n"))
	files := http.FileServer(http.Dir(dir))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if login == WithLogin && (user != ChartUser || password != ChartPassword) {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return ChartRepository{URL: server.URL, Dir: dir}
}

// Publish adds files, such as archives and their .prov files, and regenerates the index.
func (r ChartRepository) Publish(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		data, err := os.ReadFile(path)
		testfaults.Must(t, err)
		testfaults.Must(t, os.WriteFile(filepath.Join(r.Dir, filepath.Base(path)), data, 0o600))
	}
	RunHelm(t, "repo", "index", r.Dir, "--url", r.URL)
}
