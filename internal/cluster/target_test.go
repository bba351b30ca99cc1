package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"
	"pgregory.net/rapid"

	"kubeplay/tests/rig/testfaults"
)

func kubeconfigFor(t *testing.T, name string, user object) string {
	t.Helper()
	return tempFile(t, t.TempDir(), name, testfaults.Kubeconfig(name, object{"server": "https://" + name + ".test"}, user))
}

func TestConnectChoosesTarget(t *testing.T) {
	a := kubeconfigFor(t, "a", object{"token": "token-a"})
	b := kubeconfigFor(t, "b", object{"token": "token-b"})
	certificate, key := selfSigned(t)
	certified := kubeconfigFor(t, "c", object{"client-certificate-data": certificate, "client-key-data": key})
	const host, pod = "https://host.test", "https://pod.test:443"
	for name, c := range map[string]struct {
		options            Options
		variable           string
		inPod              bool
		host, token, warns string
	}{
		"the last file's context": {
			options: Options{KubeconfigPaths: []string{a, b}},
			host:    "https://b.test",
			token:   "token-b",
			warns:   `first file's, "a"`,
		},
		"the same through KUBECONFIG": {
			variable: a + ":/missing:" + b,
			host:     "https://b.test",
			token:    "token-b",
			warns:    "kubectl would use",
		},
		"the first file's, for kubectl": {
			options:  Options{LikeKubectl: true},
			variable: a + ":" + b,
			host:     "https://a.test",
			token:    "token-a",
		},
		"a named context": {options: Options{Context: "a"}, variable: a + ":" + b, host: "https://a.test", token: "token-a"},
		"the option over the variable": {
			options:  Options{KubeconfigPaths: []string{b}},
			variable: a,
			host:     "https://b.test",
			token:    "token-b",
		},
		"host and api_key alone": {
			options:  Options{Host: host + "/", APIKey: "key\n", Context: "none"},
			variable: a,
			host:     host,
			token:    "key",
		},
		"host with no scheme":       {options: Options{Host: "host.test", APIKey: "key"}, host: host, token: "key"},
		"host with no kubeconfig":   {options: Options{Host: host}, host: host},
		"host over a certificate's": {options: Options{Host: host}, variable: certified, host: host},
		"host that agrees": {
			options:  Options{Host: "https://a.test:443/"},
			variable: a,
			host:     "https://a.test",
			token:    "token-a",
		},
		"host over it, for kubectl": {options: Options{Host: host, LikeKubectl: true}, variable: a, host: host, token: "token-a"},
		"api_key over a token":      {options: Options{APIKey: "key"}, variable: a, host: "https://a.test", token: "key"},
		"api_key with a certificate": {
			options:  Options{APIKey: "key"},
			variable: certified,
			host:     "https://c.test",
			token:    "key",
			warns:    "ignores the token",
		},
		"a pod":                 {inPod: true, host: pod, token: "token-pod"},
		"a pod over KUBECONFIG": {inPod: true, variable: a, host: pod, token: "token-pod", warns: "pod's own cluster"},
		"a context over a pod": {
			options:  Options{Context: "a"},
			inPod:    true,
			variable: a,
			host:     "https://a.test",
			token:    "token-a",
		},
		"KUBECONFIG over it, kubectl": {
			options:  Options{LikeKubectl: true},
			inPod:    true,
			variable: a,
			host:     "https://a.test",
			token:    "token-a",
		},
		"a pod, for kubectl": {options: Options{LikeKubectl: true}, inPod: true, host: pod, token: "token-pod"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			t.Setenv("KUBECONFIG", c.variable)
			pool := newPool(t)
			if c.inPod {
				enterPod(t, pool, "pod.test", "443", "token-pod", certificate)
			}
			ctx, log := withNoticeLog(t)
			client, err := pool.Connect(ctx, c.options)
			must(t, err)
			info, err := client.credential(ctx, nil)
			must(t, err)
			want(t, "host", client.Host(), c.host)
			want(t, "token", info.Token, c.token)
			warnings := strings.Join(log.Warnings(), "\n")
			wantText(t, warnings, c.warns)
			want(t, "warned: "+warnings, warnings != "", c.warns != "")
		})
	}
}

func TestConnectRejectsAmbiguousTarget(t *testing.T) {
	a := kubeconfigFor(t, "a", object{"token": "token-a"})
	b := kubeconfigFor(t, "b", object{"token": "token-b"})
	certificate, _ := selfSigned(t)
	const empty = "kubeconfig is empty"
	for name, c := range map[string]struct {
		options  Options
		variable string
		inPod    bool
		// fails is empty if the target is clear.
		fails string
	}{
		"host and a token for another server": {
			options:  Options{Host: "https://host.test"},
			variable: a,
			fails:    "belong to https://a.test",
		},
		"host with another path": {
			options:  Options{Host: "https://a.test/other"},
			variable: a,
			fails:    "belong to https://a.test",
		},
		"host and a pod's token": {
			options: Options{Host: "https://host.test"},
			inPod:   true,
			fails:   "belong to https://pod.test",
		},
		"an empty option and two clusters": {
			options:  Options{Ambiguity: empty},
			variable: a + ":" + b,
			fails:    "more than one cluster (a, b)",
		},
		"an empty option and one cluster":  {options: Options{Ambiguity: empty}, variable: a},
		"an empty option and a named file": {options: Options{Ambiguity: empty, KubeconfigPaths: []string{b}}, variable: a + ":" + b},
		"an empty option and a host":       {options: Options{Ambiguity: empty, Host: "https://b.test"}, variable: a + ":" + b},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			t.Setenv("KUBECONFIG", c.variable)
			pool := newPool(t)
			if c.inPod {
				enterPod(t, pool, "pod.test", "443", "token-pod", certificate)
			}
			_, err := pool.Connect(t.Context(), c.options)
			want(t, fmt.Sprint("failed: ", err), err != nil, c.fails != "")
			wantText(t, fmt.Sprint(err), c.fails)
		})
	}
}

// selfSigned returns a certificate and its key as PEM.
func selfSigned(t *testing.T) (certificate, key []byte) {
	t.Helper()
	certificate, key, err := cert.GenerateSelfSignedCertKey("a.test", nil, nil)
	must(t, err)
	return certificate, key
}

// enterPod sets up the variables and the service account files that a pod has.
func enterPod(t *testing.T, pool *Pool, host, port, token string, ca []byte) {
	t.Helper()
	t.Setenv("KUBERNETES_SERVICE_HOST", host)
	t.Setenv("KUBERNETES_SERVICE_PORT", port)
	tempFile(t, pool.serviceAccount, "token", token)
	tempFile(t, pool.serviceAccount, "namespace", "own\n")
	tempFile(t, pool.serviceAccount, "ca.crt", string(ca))
}

func TestConnectErrorsNameCauseAndHideSecrets(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("KUBECONFIG", "")
	good := kubeconfigFor(t, "good", object{"token": "hush"})
	path := func(text string) Options {
		return Options{KubeconfigPaths: []string{tempFile(t, t.TempDir(), "config", text)}}
	}
	server := object{"server": "https://a.test"}
	for text, options := range map[string]Options{
		filepath.Join(home, ".kube/config"): {},
		"Looked for /no/such":               {KubeconfigPaths: []string{"/no/such"}},
		"Looked for /no/other":              {KubeconfigPaths: []string{good, "/no/other"}},
		"Contexts that exist: good":         {KubeconfigPaths: []string{good}, Context: "bad"},
		"No current-context":                path(""),
		"is not valid":                      path("users: [hush"),
		"two entries have this name": path(`{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
			clusters: [{name: a, cluster: {server: a.test}}], users: [{name: a, user: {token: hush}}, {name: a, user: {token: hush}}]}`),
		"not a YAML mapping":        path("hush"),
		"Clusters that exist: none": path("{current-context: a, contexts: [{name: a, context: {cluster: b}}]}"),
		"Users that exist: none": path(`{current-context: a, contexts: [{name: a, context: {cluster: a, user: b}}],
			clusters: [{name: a, cluster: {server: a.test}}]}`),
		"has no `server`":        inline(object{}, object{"token": "hush"}),
		"has been removed":       inline(server, object{"auth-provider": object{"name": "gcp"}}),
		"cannot read the token":  inline(server, object{"tokenFile": "/no/such"}),
		"without its key":        inline(server, object{"client-certificate": good}),
		"cannot use the client":  {Host: "a.test", ClientCert: good, ClientKey: good},
		"holds no PEM":           {Host: "a.test", APIKey: "hush", CACert: good},
		"cannot read the CA":     {Host: "a.test", APIKey: "hush", CACert: "/no/such"},
		"not a regular file":     {KubeconfigPaths: []string{"/dev/zero"}},
		"not a server's address": {Host: "ftp://a.test", APIKey: "hush"},
		"user name or password":  {Host: "https://me:hush@a.test", APIKey: "key"},
		"the proxy is not":       {Host: "a.test", APIKey: "key", Proxy: "ftp://me:hush@proxy.test"},
		"`impersonate_user`":     {Host: "a.test", APIKey: "hush", ImpersonateGroups: []string{"g"}},
	} {
		t.Run(text, func(t *testing.T) {
			_, err := newPool(t).Connect(t.Context(), options)
			wantError(t, err, text)
			wantHidden(t, err, "hush")
		})
	}
}

func TestConnectRereadsEditedKubeconfig(t *testing.T) {
	pool := newPool(t)
	dir := t.TempDir()
	for _, server := range []string{"https://a.test", "https://b.test"} {
		path := tempFile(t, dir, "config", testfaults.Kubeconfig("test", object{"server": server}, object{}))
		want(t, "host", connect(t, pool, Options{KubeconfigPaths: []string{path}}).Host(), server)
	}
}

func TestConnectReadsVaultedFilesFromMemory(t *testing.T) {
	plain, err := os.ReadFile(kubeconfigFor(t, "a", object{}))
	must(t, err)
	path := tempFile(t, t.TempDir(), "config", "$ANSIBLE_VAULT;1.1;AES256")
	decrypted := map[string][]byte{path: append([]byte("\ufeff"), plain...)}
	client := connect(t, newPool(t), Options{KubeconfigPaths: []string{path}, Files: decrypted})
	want(t, "host", client.Host(), "https://a.test")
}

func TestKubeconfigMergeFirstEntryWins(t *testing.T) {
	pool := newPool(t)
	rapid.Check(t, func(r *rapid.T) {
		contexts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 5).Draw(r, "contexts")
		options := Options{Files: map[string][]byte{}}
		first := map[string]string{}
		for i, name := range contexts {
			path := fmt.Sprint("/config", i)
			server := fmt.Sprintf("https://%d.test", i)
			options.KubeconfigPaths = append(options.KubeconfigPaths, path)
			options.Files[path] = fmt.Appendf(nil,
				"{current-context: %[1]s, contexts: [{name: %[1]s, context: {cluster: %[1]s}}], "+
					"clusters: [{name: %[1]s, cluster: {server: %q}}]}", name, server)
			if first[name] == "" {
				first[name] = server
			}
		}
		got := connect(t, pool, options).Host()
		expected := first[contexts[len(contexts)-1]]
		if got != expected {
			r.Fatalf("got %s, want %s", got, expected)
		}
	})
}

func TestPoolSharesAndEvictsLinks(t *testing.T) {
	pool := newPool(t)
	options := Options{Host: "a.test", APIKey: "key"}
	want(t, "link", connect(t, pool, options).link, connect(t, pool, options).link)
	for i := range 2 * maxLinks {
		connect(t, pool, Options{Host: "a.test", APIKey: fmt.Sprint(i)})
	}
	want(t, "links", pool.links.values.Len(), maxLinks)
}

func TestOriginTellsWhetherHostIsTheContextsServer(t *testing.T) {
	certificate, key := selfSigned(t)
	path := kubeconfigFor(t, "c", object{"client-certificate-data": certificate, "client-key-data": key})
	for host, want := range map[string]string{
		"":                     "https://c.test",
		"C.test:443/":          "https://c.test",
		"https://c.test:6443":  "https://c.test:6443",
		"https://c.test/other": "https://c.test/other",
	} {
		client, err := NewPool().Connect(t.Context(), Options{KubeconfigPaths: []string{path}, Host: host})
		testfaults.Must(t, err)
		if client.Host() != want || client.Origin().OtherServer != (want != "https://c.test") {
			t.Errorf("host %q gave %s and %+v, want %s", host, client.Host(), client.Origin(), want)
		}
	}
}
