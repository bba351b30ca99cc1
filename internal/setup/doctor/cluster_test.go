package doctor

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/internal/cluster"
)

// noMask is a Mask that hides nothing.
type noMask struct{}

func (noMask) HideInMessages(...string)   {}
func (noMask) Message(text string) string { return text }

// fakeServer starts an API server that responds by the last element of the request's path, and returns a kubeconfig's path.
// A response is a JSON body, or an int for a status code.
func fakeServer(t *testing.T, responses map[string]any) string {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		response := responses[path.Base(r.URL.Path)]
		if code, isCode := response.(int); isCode {
			w.WriteHeader(code)
			return
		}
		_, _ = fmt.Fprint(w, response)
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	text := fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: test, user: {token: hunter2}}]`, server.URL, base64.StdEncoding.EncodeToString(ca))
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return kubeconfig
}

func TestExamineCluster(t *testing.T) {
	const noPermissions = " skipped skipped skipped skipped"
	for name, c := range map[string]struct {
		resource string
		response any
		want     string // the statuses from the server check onwards
	}{
		"healthy":           {want: "ok ok ok ok ok ok ok ok"},
		"hidden version":    {"version", http.StatusForbidden, "ok ok ok ok ok ok ok ok"},
		"not Kubernetes":    {"version", `{}`, "problem ok skipped skipped" + noPermissions},
		"rejected token":    {"selfsubjectreviews", http.StatusUnauthorized, "ok ok problem skipped" + noPermissions},
		"before 1.28":       {"selfsubjectreviews", http.StatusNotFound, "ok ok skipped ok ok ok ok ok"},
		"missing namespace": {"shop", http.StatusNotFound, "ok ok ok warning ok ok ok ok"},
		"denied":            {"selfsubjectaccessreviews", `{"status": {}}`, "ok ok ok ok problem problem problem problem"},
	} {
		t.Run(name, func(t *testing.T) {
			responses := map[string]any{
				"version":                  `{"gitVersion": "v1.34.0"}`,
				"selfsubjectreviews":       `{"status": {"userInfo": {"username": "ann"}}}`,
				"selfsubjectaccessreviews": `{"status": {"allowed": true}}`,
				"shop":                     `{}`,
			}
			responses[c.resource] = c.response
			t.Setenv("KUBECONFIG", fakeServer(t, responses))
			access := func(context.Context) (cluster.Options, error) { return cluster.Options{}, nil }

			checks := examineCluster(t.Context(), Options{Access: access, Namespace: "shop", Mask: noMask{}})

			var statuses []string
			for _, check := range checks {
				statuses = append(statuses, string(check.Status))
			}
			if got := strings.Join(statuses, " "); got != "ok ok "+c.want {
				t.Errorf("want ok ok %s, got:\n%s", c.want, Report{Checks: checks}.Text())
			}
		})
	}
}
