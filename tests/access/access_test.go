//go:build integration

package access

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

func TestCredentialPluginRunsOnceUntilTokenExpires(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, nil)
	lasting := testfaults.NewPlugin(t, `sleep 1; respond '{"token":"lasting-token","expirationTimestamp":"2999-01-01T00:00:00Z"}'`)
	expiring := testfaults.NewPlugin(t, `[ $RUN = 1 ] && year=2000 || year=2999
respond "{\"token\":\"token-$RUN\",\"expirationTimestamp\":\"$year-01-01T00:00:00Z\"}"`)
	configs := []string{e2e.KubeconfigFile(t, front.Cluster(), lasting.User()), e2e.KubeconfigFile(t, front.Cluster(), expiring.User())}
	output := e2e.Play{
		Inventory: "host[01:25] ansible_connection=local",
		Args:      []string{"--forks", "20", "-vvv"},
		Vars:      map[string]any{"configs": configs},
		Text: `
- hosts: all
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info: {kind: Pod, namespace: "{{ ns }}", kubeconfig: "{{ item }}"}
      loop: "{{ configs }}"
`}.Pass(t)
	e2e.WantNoText(t, output, "lasting-token")
	if lasting.Runs() != 1 || expiring.Runs() != 2 {
		t.Errorf("the plugins ran %d and %d times, want 1 and 2", lasting.Runs(), expiring.Runs())
	}
}

func TestTransientFaultsAreRetriedWithoutDuplicates(t *testing.T) {
	t.Parallel()
	reject := func(code int32, message string) testfaults.Fault {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { testfaults.Reject(w, code, message) }
	}
	var mu sync.Mutex
	// Each request, named by its method and the last part of its path, gets these faults in turn and then succeeds.
	queued := map[string][]testfaults.Fault{
		"GET v1":          {reject(503, "starting"), testfaults.LoseResponse},
		"POST configmaps": {reject(429, "busy"), reject(500, `failed calling webhook "a.test"`), testfaults.LoseResponse},
		"PATCH named":     {reject(409, "the object has been modified"), reject(502, "bad gateway"), testfaults.LoseResponse},
		"DELETE named":    {testfaults.LoseResponse},
		"POST secrets":    {testfaults.LoseResponse},
	}
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		key := r.Method + " " + r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]
		mu.Lock()
		faults := queued[key]
		if len(faults) == 0 || r.URL.Query().Has("dryRun") {
			mu.Unlock()
			cluster.ServeHTTP(w, r)
			return
		}
		queued[key] = faults[1:]
		mu.Unlock()
		faults[0](w, r, cluster)
	})
	e2e.Play{Env: map[string]string{"KUBECONFIG": e2e.KubeconfigFile(t, front.Cluster(), nil)}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        state: "{{ item.state }}"
        definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: named, namespace: "{{ ns }}"}, data: {a: "{{ item.a }}"}}
      loop: [{state: present, a: one}, {state: present, a: two}, {state: absent, a: two}]
      register: named
    - kubernetes.core.k8s: {kind: Secret, generate_name: once-, namespace: "{{ ns }}"}
      register: generated
      ignore_errors: true
    - kubernetes.core.k8s_info: {kind: Secret, namespace: "{{ ns }}"}
      register: secrets
    - assert:
        that:
          - named.results | map(attribute='changed') | list == [true, true, true]
          - generated is changed and generated.result.metadata.name == secrets.resources[0].metadata.name
          - secrets.resources | length == 1
`}.Pass(t)
	mu.Lock()
	defer mu.Unlock()
	for key, faults := range queued {
		if len(faults) > 0 {
			t.Errorf("%d faults of %s were never injected", len(faults), key)
		}
	}
}

func TestBrokenAPIFailsOnlyTasksThatUseIt(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/apis/metrics.k8s.io/") {
			http.Error(w, "service unavailable", http.StatusServiceUnavailable)
			return
		}
		cluster.ServeHTTP(w, r)
	})
	e2e.Play{Env: map[string]string{"KUBECONFIG": e2e.KubeconfigFile(t, front.Cluster(), nil)}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info: {kind: Deployment, namespace: "{{ ns }}"}
      register: healthy
    - kubernetes.core.k8s_info: {api_version: metrics.k8s.io/v1beta1, kind: PodMetrics, request_timeout: 2}
      register: read
      ignore_errors: true
    - kubernetes.core.k8s: {api_version: metrics.k8s.io/v1beta1, kind: NodeMetrics, name: a, state: absent, request_timeout: 2}
      register: removal
      ignore_errors: true
    - assert:
        that:
          - healthy.api_found
          - read is failed and 'metrics.k8s.io' in read.msg
          - removal is failed and 'metrics.k8s.io' in removal.msg
`}.Pass(t)
}

func TestProxiesOIDCAndBasicAuth(t *testing.T) {
	t.Parallel()
	issuer, oidc := testfaults.NewOIDC(t)
	oidcPath := testfaults.File(t, t.TempDir(), "kubeconfig", oidc)
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if name, password, _ := r.BasicAuth(); name != "me" || password != "open-sesame" {
			testfaults.Reject(w, http.StatusUnauthorized, "Unauthorized")
			return
		}
		cluster.ServeHTTP(w, r)
	})
	proxies := map[string]*testfaults.Proxy{}
	urls := map[string]string{}
	for _, name := range []string{"kubeconfig", "option", "variable", "exempt"} {
		proxies[name] = testfaults.NewProxy(t, front.URL)
		urls[name] = proxies[name].URL
	}
	// hidden returns a kubeconfig whose server has a name that only the proxies can reach.
	hidden := func(proxyURL string) string {
		cluster := map[string]any{
			"server":                "https://cluster.invalid",
			"tls-server-name":       "example.com",
			"certificate-authority": front.CAFile,
			"proxy-url":             proxyURL,
		}
		return e2e.KubeconfigFile(t, cluster, map[string]any{"username": "me", "password": "open-sesame"})
	}
	e2e.Play{Vars: map[string]any{
		"proxy":   urls,
		"oidc":    oidcPath,
		"hidden":  hidden(""),
		"proxied": hidden(urls["kubeconfig"]),
		"front":   front.URL,
		"ca":      front.CAFile,
	}, Text: `
- hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s_info: {kind: Pod, namespace: "{{ ns }}"}
  tasks:
    - kubernetes.core.k8s_info: {kubeconfig: "{{ proxied }}"}
    - kubernetes.core.k8s_info: {kubeconfig: "{{ proxied }}", proxy: "{{ proxy.option }}", proxy_headers: {proxy_basic_auth: "me:pw"}}
    - kubernetes.core.k8s_info: {kubeconfig: "{{ hidden }}"}
      environment: {HTTPS_PROXY: "{{ proxy.variable }}", NO_PROXY: other.invalid}
    - kubernetes.core.k8s_info:
        host: "{{ front }}"
        ca_cert: "{{ ca }}"
        username: me
        password: open-sesame
        proxy: "{{ proxy.exempt }}"
        no_proxy: 127.0.0.0/8
    - kubernetes.core.k8s_info: {kubeconfig: "{{ oidc }}"}
    - assert: {that: "'refresh-0' in lookup('file', oidc)"}
    - kubernetes.core.k8s_info: {kubeconfig: "{{ oidc }}", persist_config: true}
`}.Pass(t)

	for name, proxy := range proxies {
		used := len(proxy.Tunnels()) > 0
		wantUsed := name != "exempt"
		if used != wantUsed {
			t.Fatalf("the %s proxy was used: %t", name, used)
		}
	}
	e2e.WantText(t, fmt.Sprint(proxies["option"].Tunnels()), "Basic bWU6cHc=")
	saved, err := os.ReadFile(oidcPath)
	testfaults.Must(t, err)
	e2e.WantText(t, string(saved), "refresh-1")
	if refreshes := issuer.Count("POST /token"); refreshes != 1 {
		t.Errorf("%d refreshes, want 1", refreshes)
	}
}

func TestInlineKubeconfigMasksOnlyCredentials(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/echo") {
			testfaults.Reject(w, http.StatusBadRequest, "bad header: "+r.Header.Get("Authorization"))
			return
		}
		cluster.ServeHTTP(w, r)
	})
	config := testfaults.Kubeconfig("production", front.Cluster(), map[string]any{"token": "inline-token-value"})
	output := e2e.Play{Args: []string{"-vvv"}, Vars: map[string]any{"config": config}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        kubeconfig: "{{ config }}"
        definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: production, namespace: "{{ ns }}"}}
      register: made
      failed_when: made.result.metadata.name != 'production' or made.result.kind != 'ConfigMap'
    - kubernetes.core.k8s_info: {kubeconfig: "{{ config }}", kind: ConfigMap, name: echo, namespace: "{{ ns }}"}
      register: echoed
      failed_when: "'bad header: Bearer' not in echoed.msg"
`}.Pass(t)
	e2e.WantNoText(t, output, "inline-token-value")
}
