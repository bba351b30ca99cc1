// Package testfaults has loopback stand-ins for what the test cluster can't be made to do: faults, proxies and an OIDC issuer.
package testfaults

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"kubeplay/tests/rig/testcluster"
)

// Fault handles a request in place of the cluster, or passes it on to cluster.
type Fault func(w http.ResponseWriter, r *http.Request, cluster http.Handler)

// Front is a TLS proxy in front of the test cluster. It accepts any credential, and forwards requests as the administrator.
// Its certificate is valid for 127.0.0.1 and example.com.
type Front struct {
	*httptest.Server
	CAFile string

	mu   sync.Mutex
	seen []string
}

// Admin returns the administrator's config for the test cluster.
func Admin(t testing.TB) *rest.Config {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", testcluster.Kubeconfig(t))
	Must(t, err)
	Must(t, rest.LoadTLSFiles(config))
	return config
}

// NewFront starts a Front. With a nil fault, everything is passed on.
func NewFront(t testing.TB, fault Fault) *Front {
	t.Helper()
	cluster := testcluster.Relay(t)
	f := &Front{}
	f.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.seen = append(f.seen, r.Method+" "+r.URL.Path)
		f.mu.Unlock()
		if fault == nil {
			cluster.ServeHTTP(w, r)
			return
		}
		fault(w, r, cluster)
	}))
	f.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.TLS = &tls.Config{ClientAuth: tls.RequestClientCert, MinVersion: tls.VersionTLS12}
	f.StartTLS()
	t.Cleanup(func() {
		f.CloseClientConnections()
		f.Close()
	})
	f.CAFile = File(t, t.TempDir(), "ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.Certificate().Raw})))
	return f
}

// Count returns how many requests so far, written as "METHOD /path", end in suffix.
func (f *Front) Count(suffix string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	count := 0
	for _, request := range f.seen {
		if strings.HasSuffix(request, suffix) {
			count++
		}
	}
	return count
}

// Cluster returns a kubeconfig's cluster entry for the Front.
func (f *Front) Cluster() map[string]any {
	return map[string]any{"server": f.URL, "certificate-authority": f.CAFile}
}

// Reject responds with a Status, as the API server does when a request fails.
func Reject(w http.ResponseWriter, code int32, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(code))
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: code, Message: message,
	})
}

// LoseResponse lets the cluster act on the request, then breaks the connection.
func LoseResponse(_ http.ResponseWriter, r *http.Request, cluster http.Handler) {
	cluster.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// Kubeconfig returns a kubeconfig whose one context, cluster and user all have the given name.
func Kubeconfig(name string, cluster, user map[string]any) map[string]any {
	return map[string]any{
		"apiVersion": "v1", "kind": "Config", "current-context": name,
		"contexts": []any{map[string]any{"name": name, "context": map[string]any{"cluster": name, "user": name}}},
		"clusters": []any{map[string]any{"name": name, "cluster": cluster}},
		"users":    []any{map[string]any{"name": name, "user": user}},
	}
}

// File writes a private file, and returns its path. Content that is not a string is written as JSON.
func File(t testing.TB, dir, name string, content any) string {
	t.Helper()
	data, err := json.Marshal(content)
	Must(t, err)
	if text, ok := content.(string); ok {
		data = []byte(text)
	}
	path := filepath.Join(dir, name)
	Must(t, os.WriteFile(path, data, 0o600))
	return path
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
