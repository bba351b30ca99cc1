package testserver

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// registryConfig takes the storage directory and the socket.
const registryConfig = `version: 0.1
storage: {filesystem: {rootdirectory: %q}, delete: {enabled: true}}
http: {net: unix, addr: %q, relativeurls: true}
`

// Registry is a running docker-registry, served over plain HTTP.
type Registry struct {
	Host    string       // 127.0.0.1:PORT
	URL     string       // oci://127.0.0.1:PORT/charts
	Dir     string       // its storage
	Handler http.Handler // the same registry, for a test that serves it on another port or over TLS
}

// StartRegistry starts an empty registry.
// docker-registry listens on a Unix socket behind a proxy, so that no free port has to be guessed for it.
func StartRegistry(t *testing.T, login Login) Registry {
	t.Helper()
	dir := e2e.SocketDir(t)
	socket := filepath.Join(dir, "socket")
	config := fmt.Sprintf(registryConfig, dir, socket)
	if login == WithLogin {
		hash, err := bcrypt.GenerateFromPassword([]byte(ChartPassword), bcrypt.MinCost)
		testfaults.Must(t, err)
		htpasswd := e2e.TempFile(t, "htpasswd", ChartUser+":"+string(hash)+"\n")
		config += fmt.Sprintf("auth: {htpasswd: {realm: charts, path: %q}}\n", htpasswd)
	}
	environment := testenv.Ansible{Toolset: "registry/usr", Home: dir}
	e2e.Launch(t, time.Hour, func(ctx context.Context) *exec.Cmd {
		return environment.Command(ctx, "docker-registry", "serve", e2e.TempFile(t, "config.yml", config))
	}).Await(t, "listening on")

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "registry"})
	proxy.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	return Registry{Host: host, URL: "oci://" + host + "/charts", Dir: dir, Handler: proxy}
}

// LoginFile writes a registry config, as HELM_REGISTRY_CONFIG names, that is logged in to the registry, and returns its path.
func (r Registry) LoginFile(t *testing.T) string {
	t.Helper()
	config := fmt.Sprintf(`{"auths": {%q: {"username": %q, "password": %q}}}`, r.Host, ChartUser, ChartPassword)
	return e2e.TempFile(t, "config.json", config)
}

// Publish pushes chart archives, each with its .prov file if the same directory has one.
func (r Registry) Publish(t *testing.T, archives ...string) {
	t.Helper()
	logins := r.LoginFile(t)
	for _, archive := range archives {
		RunHelm(t, "push", archive, r.URL, "--plain-http", "--registry-config", logins)
	}
}
