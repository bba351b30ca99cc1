//go:build integration

package tests

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"kubeplay/tests/rig/testenv"
)

// Servers for charts, on loopback, which last as long as the test:
//
//	archive := packageChart(t, smallChart(t, "web", "1.0.0"))
//	repository := startChartRepository(t, withLogin)
//	repository.publish(t, archive) // repository.URL + "/web-1.0.0.tgz"
//	registry := startRegistry(t, withoutLogin)
//	registry.publish(t, archive) // registry.URL + "/web", with plain_http
//
// A file whose tests call startRegistry starts with the build constraint !nopods, since the program comes from Debian.

// serverLogin says whether a server asks for chartUser and chartPassword.
type serverLogin bool

const (
	withLogin    serverLogin = true
	withoutLogin serverLogin = false

	chartUser     = "reader"
	chartPassword = "s3cret-of-charts"
)

// smallChart writes a chart and returns its folder. It makes a ConfigMap named after the release, whose data are
// version and greeting, which is a value and "hello" by default.
func smallChart(t *testing.T, name, version string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	if err := os.MkdirAll(filepath.Join(dir, "templates"), 0o700); err != nil {
		t.Fatal(err)
	}
	for path, text := range map[string]string{
		"Chart.yaml":  fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version),
		"values.yaml": "greeting: hello\n",
		"templates/configmap.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ .Values.greeting | quote }}
  version: {{ .Chart.Version | quote }}
`,
	} {
		if err := os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// packageChart returns the path of the archive that `helm package` makes of a folder.
func packageChart(t *testing.T, dir string) string {
	t.Helper()
	destination := t.TempDir()
	publisherHelm(t, "package", dir, "--destination", destination)
	archives, _ := filepath.Glob(filepath.Join(destination, "*.tgz"))
	if len(archives) != 1 {
		t.Fatalf("helm package made %v", archives)
	}
	return archives[0]
}

// publisherHelm runs the helm program with files of its own, and no cluster.
func publisherHelm(t *testing.T, args ...string) {
	t.Helper()
	program := testenv.Ansible{Toolset: "helm-4", Home: t.TempDir()}
	run := launch(t, time.Minute, func(ctx context.Context) *exec.Cmd { return program.Command(ctx, "helm", args...) })
	if output, code := run.wait(t); code != 0 {
		t.Fatalf("helm %s ended with status %d:\n%s", args[0], code, output)
	}
}

// chartRepository serves a folder over HTTP.
type chartRepository struct {
	URL string // http://127.0.0.1:PORT
	Dir string
}

// startChartRepository serves a repository that has no charts yet.
func startChartRepository(t *testing.T, login serverLogin) chartRepository {
	t.Helper()
	dir := filepath.Dir(tempFile(t, "index.yaml", "apiVersion: v1\nentries: {}\n"))
	files := http.FileServer(http.Dir(dir))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); login == withLogin && (user != chartUser || password != chartPassword) {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return chartRepository{URL: server.URL, Dir: dir}
}

// publish adds files, such as archives and their .prov files, and makes the index anew.
func (r chartRepository) publish(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(r.Dir, filepath.Base(path)), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	publisherHelm(t, "repo", "index", r.Dir, "--url", r.URL)
}

// chartRegistry is a running docker-registry, over plain HTTP.
type chartRegistry struct {
	Host    string       // 127.0.0.1:PORT
	URL     string       // oci://127.0.0.1:PORT/charts
	Dir     string       // its storage
	Handler http.Handler // the same registry, for a test that serves it on another port or over TLS
}

// startRegistry runs docker-registry on a socket behind a port of the test's, so that no free port has to be guessed.
func startRegistry(t *testing.T, login serverLogin) chartRegistry {
	t.Helper()
	dir := socketDir(t)
	socket := filepath.Join(dir, "socket")
	config := fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}, delete: {enabled: true}}\nhttp: {net: unix, addr: %q, relativeurls: true}\n", dir, socket)
	if login == withLogin {
		hash, err := bcrypt.GenerateFromPassword([]byte(chartPassword), bcrypt.MinCost)
		if err != nil {
			t.Fatal(err)
		}
		config += fmt.Sprintf("auth: {htpasswd: {realm: charts, path: %q}}\n", tempFile(t, "htpasswd", chartUser+":"+string(hash)+"\n"))
	}
	program := filepath.Join(testenv.Root(), ".tools", "registry", "usr", "bin", "docker-registry")
	launch(t, time.Hour, func(ctx context.Context) *exec.Cmd {
		return testenv.Ansible{Toolset: "registry/usr", Home: dir}.Command(ctx, program, "serve", tempFile(t, "config.yml", config))
	}).await(t, "listening on")

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "registry"})
	proxy.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	return chartRegistry{Host: host, URL: "oci://" + host + "/charts", Dir: dir, Handler: proxy}
}

// publish pushes archives, each with the .prov file that lies beside it.
func (r chartRegistry) publish(t *testing.T, archives ...string) {
	t.Helper()
	logins := tempFile(t, "config.json", fmt.Sprintf(`{"auths": {%q: {"username": %q, "password": %q}}}`, r.Host, chartUser, chartPassword))
	for _, archive := range archives {
		publisherHelm(t, "push", archive, r.URL, "--plain-http", "--registry-config", logins)
	}
}
