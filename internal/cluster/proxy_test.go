//go:build integration

package cluster

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"

	"kubeplay/tests/rig/testfaults"
)

func TestProxyHeadersReachTheProxy(t *testing.T) {
	front := testfaults.NewFront(t, echoAuthorization)
	proxy := testfaults.NewProxy(t, front.URL)
	options := through(front)
	options.Proxy = proxy.URL
	options.ProxyBasicAuth = "me:p@ss:/"
	options.BasicAuth = "a:b"
	options.ProxyUserAgent = "agent"
	wantSent(t, connect(t, newPool(t), options), "Bearer any-token")
	header := proxy.Tunnels()[0]
	want(t, "Proxy-Authorization", header.Get("Proxy-Authorization"), "Basic bWU6cEBzczov")
	want(t, "Authorization", header.Get("Authorization"), "Basic YTpi")
	want(t, "User-Agent", header.Get("User-Agent"), "agent")
}

func TestTLSServerNameIsVerified(t *testing.T) {
	front := testfaults.NewFront(t, echoAuthorization)
	cluster := front.Cluster()
	cluster["tls-server-name"] = "other.test"
	_, err := get(t.Context(), connect(t, newPool(t), inline(cluster, object{})), "/api")
	wantError(t, err, "certificate verify failed", "other.test")
}

// libraryCalls are the ways in which libraries use a REST config. Each asks to run a command in a pod.
func libraryCalls(t *testing.T, config *rest.Config) map[string]func() error {
	t.Helper()
	address, err := url.Parse(config.Host + "/api/v1/namespaces/default/pods/web/exec?command=true&stdout=true")
	must(t, err)
	stream := func(executor remotecommand.Executor, err error) func() error {
		must(t, err)
		return func() error {
			return executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdout: t.Output()})
		}
	}
	return map[string]func() error{
		"WebSocket": stream(remotecommand.NewWebSocketExecutor(config, http.MethodGet, address.String())),
		"SPDY":      stream(remotecommand.NewSPDYExecutor(config, http.MethodPost, address)),
		"a clientset": func() error {
			return kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Post().AbsPath(address.Path).Do(t.Context()).Error()
		},
	}
}

func TestRESTConfigCarriesProxyCredentialAndHints(t *testing.T) {
	admin := testfaults.Admin(t)
	proxy := testfaults.NewProxy(t, admin.Host)
	certificate := object{"clientCertificateData": string(admin.CertData), "clientKeyData": string(admin.KeyData)}
	status := tempFile(t, t.TempDir(), "status", certificate)
	cluster := realCluster(t)
	cluster["proxy-url"] = proxy.URL
	options := inline(cluster, testfaults.NewPlugin(t, `respond "$(cat '`+status+`')"`).User())
	options.ImpersonateUser = "jane"
	calls := libraryCalls(t, connect(t, newPool(t), options).RESTConfig())
	for name, call := range calls {
		t.Run(name, func(t *testing.T) { wantError(t, call(), `bind "jane"`, `resources: ["pods/exec"]`) })
	}
	want(t, "tunnels", len(proxy.Tunnels()), len(calls))
}

func TestUpgradeWithoutResponseTimesOut(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	options := through(front)
	options.RequestTimeout = time.Second
	for name, call := range libraryCalls(t, connect(t, newPool(t), options).RESTConfig()) {
		t.Run(name, func(t *testing.T) { wantError(t, call(), front.URL+" did not respond within 1s") })
	}
}
