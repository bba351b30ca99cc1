//go:build integration && !nopods

package secrets

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
	"kubeplay/tests/rig/testopenshift"
	"kubeplay/tests/rig/testserver"
)

// rejectAndEcho responds as a careless webhook or gateway would: with an error that quotes the request's credentials,
// its body and a Secret's decoded data.
func rejectAndEcho(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var secret struct{ Data map[string][]byte }
	_ = json.Unmarshal(body, &secret)
	message := fmt.Appendf(nil, "the request was %s %s %s", r.Header.Get("Authorization"), r.Header.Get("Proxy-Authorization"), body)
	for _, value := range secret.Data {
		message = fmt.Appendf(message, " with %s, or %q", value, value)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure,
		Code:     http.StatusBadRequest,
		Message:  string(message),
	})
}

// streamWithRegistry lists an image stream that names a registry. The proxies serve it themselves,
// since other tests would find it if it were in the cluster.
const streamWithRegistry = `{"apiVersion": "image.openshift.io/v1", "kind": "ImageStreamList", "items": [
	{"metadata": {"name": "a", "namespace": "openshift"}, "status": {"dockerImageRepository": "registry.test/openshift/a"}}]}`

// echoingServers starts proxies to the stand-in for OpenShift, and returns their URLs by name. They accept any credential.
// "served" passes every request, "refused" rejects writes, and "denied" and "charts" reject everything.
func echoingServers(t *testing.T, watch *leakWatch) map[string]string {
	t.Helper()
	admin, err := clientcmd.BuildConfigFromFlags("", e2e.OpenShift(t).Kubeconfig)
	testfaults.Must(t, err)
	front := func(start func(http.Handler) *httptest.Server, rejects func(r *http.Request) bool) string {
		server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if rejects(r) {
				watch.scan()
				rejectAndEcho(w, r)
				return
			}
			if strings.HasSuffix(r.URL.Path, "/namespaces/openshift/imagestreams") {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, streamWithRegistry)
				return
			}
			r.Header.Set("Authorization", "Bearer "+admin.BearerToken)
			e2e.OpenShift(t).Config.Handler.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	always := func(*http.Request) bool { return true }
	return map[string]string{
		"served":  front(httptest.NewTLSServer, func(*http.Request) bool { return false }),
		"refused": front(httptest.NewTLSServer, writesAnObject),
		"denied":  front(httptest.NewTLSServer, always),
		"charts":  front(httptest.NewServer, always),
	}
}

// writesAnObject reports whether a request is a write, other than to Helm's record of a release.
// Letting those pass means that Helm gets as far as the chart's Secret.
func writesAnObject(r *http.Request) bool {
	if r.Method == http.MethodGet {
		return false
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return !strings.Contains(r.URL.Path+string(body), "sh.helm.release")
}

// plantedKubeconfigs returns, by name, the paths of kubeconfigs that each hold a planted credential of another kind.
func plantedKubeconfigs(t *testing.T, servers map[string]string) map[string]string {
	t.Helper()
	file := func(server string, user map[string]any) string {
		return e2e.KubeconfigFile(t, map[string]any{"server": servers[server], "insecure-skip-tls-verify": true}, user)
	}
	key := base64.StdEncoding.EncodeToString([]byte(plantedLogin))
	return map[string]string{
		"served":  file("served", map[string]any{"token": plantedLogin + "-served"}),
		"refused": file("refused", map[string]any{"username": "robot", "password": plantedLogin + "-basic"}),
		"denied":  file("denied", map[string]any{"token": plantedLogin + "-denied"}),
		"key":     file("denied", map[string]any{"client-certificate-data": "bm9uZQ==", "client-key-data": key}),
		"broken":  e2e.TempFile(t, "kubeconfig", "users: [{name: a, user: {token: ["+plantedLogin+"]}}]"),
		"plugin": file("denied", map[string]any{"exec": map[string]any{
			"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never", "command": "sh",
			"args": []string{"-c", `echo "no login with $SSO_TOKEN" >&2; exit 7`, "-p", plantedArgument},
		}}),
	}
}

// plantedPlay returns a play that runs every module with planted secrets, and starts the servers that it needs.
// The files that are meant to store a credential are kept out of the watched directory.
func plantedPlay(t *testing.T, watch *leakWatch) e2e.Play {
	t.Helper()
	servers := echoingServers(t, watch)
	stores := t.TempDir()
	project := t.TempDir()
	testfaults.Must(t, os.CopyFS(project, os.DirFS("../testdata/secrets")))
	repository := testserver.StartChartRepository(t, testserver.WithLogin)
	repository.Publish(t, testserver.PackageChart(t, testserver.SmallChart(t, "web", "1.0.0")))
	playbooks := filepath.Join(testenv.Root(), "tests", "playbooks")
	return e2e.Play{
		File:      filepath.Join(project, "modules.yml"),
		Args:      []string{"-vvvv", "--diff"},
		Inventory: "refused\ndenied\nserved\n[all:vars]\nansible_connection=local\n",
		Limit:     10 * time.Minute,
		Env: map[string]string{
			"HOME":                   watch.Scratch,
			"TMPDIR":                 watch.Scratch,
			"ANSIBLE_REMOTE_TMP":     filepath.Join(watch.Scratch, "remote"),
			"KUBEPLAY_REMOTE_DIR":    t.TempDir(),
			"ANSIBLE_ASYNC_DIR":      filepath.Join(watch.Scratch, "async"),
			"KUBECONFIG":             "",
			"SSO_TOKEN":              plantedLogin + "-inherited",
			"HELM_REPOSITORY_CONFIG": filepath.Join(stores, "repositories.yaml"),
			"HELM_REGISTRY_CONFIG":   filepath.Join(stores, "config.json"),
		},
		Vars: map[string]any{
			"login":          plantedLogin,
			"value":          plantedValue,
			"chart_password": testserver.ChartPassword,
			"servers":        servers,
			"kubeconfigs":    plantedKubeconfigs(t, servers),
			"stores":         stores,
			"repository_url": repository.URL,
			"registry":       testserver.StartRegistry(t, testserver.WithLogin).Host,
			"chart":          playbooks + "/helm/files/app",
			"plugin":         playbooks + "/helm/files/greeter",
			"template":       playbooks + "/openshift/files/shop-template.yml",
			"oauth": map[string]string{
				"host":   e2e.OpenShift(t).URL,
				"ca":     e2e.TempFile(t, "ca.pem", string(e2e.OpenShift(t).CA())),
				"suffix": testopenshift.PasswordSuffix,
			},
			"ldap": map[string]string{
				"url":      testserver.StartLDAP(t).Serve(t, "ldap", ""),
				"password": testserver.LDAPPassword,
				"schema":   testserver.LDAPSchemas["rfc2307"],
			},
		},
	}
}
