//go:build integration

package access

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"kubeplay/tests/rig/testfaults"
)

// fleet is a set of stand-ins for API servers. It records which of them got the requests for each namespace, and with which token.
type fleet struct {
	// servers holds each server's URL by name. Nothing listens at the one named down.
	servers map[string]string
	caFile  string

	mu   sync.Mutex
	seen map[string][]string
}

var namespacePath = regexp.MustCompile(`^/api/v1/namespaces/([^/]+)/(\w+)(/.+)?$`)

const coreResources = `{"kind": "APIResourceList", "groupVersion": "v1", "resources": [
	{"name": "configmaps", "kind": "ConfigMap", "namespaced": true, "verbs": ["get", "list", "watch", "create"]},
	{"name": "secrets", "kind": "Secret", "namespaced": true, "verbs": ["get", "list"]}]}`

func newFleet(t *testing.T, names ...string) *fleet {
	t.Helper()
	f := &fleet{servers: map[string]string{"down": "https://" + refusingAddress(t)}, seen: map[string][]string{}}
	for _, name := range names {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.serve(name, w, r) }))
		t.Cleanup(server.Close)
		f.servers[name] = server.URL
		// All of httptest's servers have the same certificate.
		ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		f.caFile = testfaults.File(t, t.TempDir(), "ca.pem", string(ca))
	}
	return f
}

// refusingAddress returns an address that refuses connections. Its port stays bound, so that no other test can take it.
func refusingAddress(t *testing.T) string {
	t.Helper()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	testfaults.Must(t, err)
	t.Cleanup(func() { _ = syscall.Close(socket) })
	testfaults.Must(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(socket)
	testfaults.Must(t, err)
	return fmt.Sprintf("127.0.0.1:%d", bound.(*syscall.SockaddrInet4).Port)
}

// serve responds as a cluster that is empty, and accepts any new object. The server named locked accepts no token.
func (f *fleet) serve(name string, w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	path := namespacePath.FindStringSubmatch(r.URL.Path)
	if path != nil {
		f.record(path[1], name+" "+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}
	switch {
	case name == "locked":
		testfaults.Reject(w, http.StatusUnauthorized, "Unauthorized")
	case r.URL.Path == "/version":
		_, _ = io.WriteString(w, `{"major": "1", "minor": "34", "gitVersion": "v1.34.0"}`)
	case r.URL.Path == "/api/v1":
		_, _ = io.WriteString(w, coreResources)
	case r.URL.Query().Has("watch"):
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	case r.Method == http.MethodPost:
		object, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write(object)
	case path != nil && path[3] == "":
		kind := map[string]string{"configmaps": "ConfigMap", "secrets": "Secret", "pods": "Pod"}[path[2]]
		_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "%sList", "metadata": {"resourceVersion": "1"}, "items": []}`, kind)
	default:
		testfaults.Reject(w, http.StatusNotFound, "not found")
	}
}

func (f *fleet) record(namespace, visit string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.seen[namespace], visit) {
		f.seen[namespace] = append(f.seen[namespace], visit)
	}
}

// visits returns, for each namespace, the servers that were asked about it. A token that is not the server's own follows its name.
func (f *fleet) visits() map[string]string {
	f.mu.Lock()
	defer f.mu.Unlock()
	visits := map[string]string{}
	for namespace, seen := range f.seen {
		var names []string
		for _, visit := range seen {
			name, _, _ := strings.Cut(visit, " ")
			names = append(names, strings.TrimSuffix(visit, " token-of-"+name))
		}
		slices.Sort(names)
		visits[namespace] = strings.Join(names, ", ")
	}
	return visits
}

// kubeconfig returns a kubeconfig with a context for each named server. The first is the current one.
func (f *fleet) kubeconfig(names ...string) map[string]any {
	config := map[string]any{"apiVersion": "v1", "kind": "Config", "current-context": names[0]}
	for _, name := range names {
		cluster := map[string]any{"server": f.servers[name], "certificate-authority": f.caFile}
		one := testfaults.Kubeconfig(name, cluster, map[string]any{"token": "token-of-" + name})
		for _, key := range []string{"contexts", "clusters", "users"} {
			entries, _ := config[key].([]any)
			config[key] = append(entries, one[key].([]any)...)
		}
	}
	return config
}
