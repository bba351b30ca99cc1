//go:build integration

package cluster

import (
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

func serviceAccount(t *testing.T) (user, token string) {
	t.Helper()
	namespace := testcluster.Namespace(t)
	issued, err := connect(t, newPool(t), asAdmin(t)).Typed().CoreV1().ServiceAccounts(namespace).
		CreateToken(t.Context(), "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	must(t, err)
	return "system:serviceaccount:" + namespace + ":default", issued.Status.Token
}

func TestAuthenticationMethods(t *testing.T) {
	admin := testfaults.Admin(t)
	pool := newPool(t)
	dir := t.TempDir()
	administrator := whoAmI(t, connect(t, pool, asAdmin(t))).Username
	account, token := serviceAccount(t)
	ca := tempFile(t, dir, "ca", string(admin.CAData))
	cert := tempFile(t, dir, "cert", string(admin.CertData))
	key := tempFile(t, dir, "key", string(admin.KeyData))
	tempFile(t, dir, "token", token+"\n")
	relative := func(name string, user object) Options {
		cluster := object{"server": admin.Host, "certificate-authority": "ca"}
		return Options{KubeconfigPaths: []string{tempFile(t, dir, name, testfaults.Kubeconfig(name, cluster, user))}}
	}
	status := tempFile(t, dir, "status", object{"clientCertificateData": string(admin.CertData), "clientKeyData": string(admin.KeyData)})
	tokenPlugin := testfaults.NewPlugin(t, `respond '{"token":"`+token+`"}'`)
	withUsername := inline(realCluster(t), object{"exec": tokenPlugin.Exec, "username": "other"})
	withUsername.Username = "another"

	for name, c := range map[string]struct {
		options Options
		user    string
	}{
		"api_key":                 {Options{Host: admin.Host, CACert: ca, APIKey: token}, account},
		"no verification":         {Options{Host: admin.Host, ValidateCerts: new(false), APIKey: token}, account},
		"a certificate":           {Options{Host: admin.Host, CACert: ca, ClientCert: cert, ClientKey: key}, administrator},
		"relative paths":          {relative("certs", object{"client-certificate": "cert", "client-key": "key"}), administrator},
		"tokenFile":               {relative("tokens", object{"tokenFile": "token", "token": "stale"}), account},
		"the kubeconfig's as":     {relative("as", object{"client-certificate": "cert", "client-key": "key", "as": "jane"}), "jane"},
		"a plugin's token":        {inline(realCluster(t), tokenPlugin.User()), account},
		"a plugin and a username": {withUsername, account},
		"a plugin's certificate":  {inline(realCluster(t), testfaults.NewPlugin(t, `respond "$(cat '`+status+`')"`).User()), administrator},
	} {
		t.Run(name, func(t *testing.T) {
			client := connect(t, pool, c.options)
			want(t, "user", whoAmI(t, client).Username, c.user)
			secrets := client.Secrets()
			want(t, "its secret is known", slices.Contains(secrets, token) || slices.Contains(secrets, string(admin.KeyData)), true)
		})
	}

	t.Run("in a pod", func(t *testing.T) {
		address, err := url.Parse(admin.Host)
		must(t, err)
		enterPod(t, pool, address.Hostname(), address.Port(), token, admin.CAData)
		client := connect(t, pool, Options{})
		want(t, "user", whoAmI(t, client).Username, account)
		want(t, "namespace", client.Namespace(), "own")
	})
}

func TestImpersonationIsPerTask(t *testing.T) {
	pool := newPool(t)
	options := asAdmin(t)
	options.ImpersonateUser = "jane"
	options.ImpersonateGroups = []string{"devs", "ops"}
	jane := whoAmI(t, connect(t, pool, options))
	want(t, "identity", jane.Username+" "+strings.Join(jane.Groups, " "), "jane devs ops system:authenticated")
	want(t, "the next task is jane", whoAmI(t, connect(t, pool, asAdmin(t))).Username == "jane", false)
}

func TestBasicAuthIsSent(t *testing.T) {
	front := testfaults.NewFront(t, echoAuthorization)
	wantSent(t, connect(t, newPool(t), Options{Host: front.URL, CACert: front.CAFile, Username: "me", Password: "pw"}), "Basic bWU6cHc=")
	wantSent(t, connect(t, newPool(t), inline(front.Cluster(), object{"username": "me", "password": "pw"})), "Basic bWU6cHc=")
}

func TestForbiddenNamesTheRuleThatWouldAllowIt(t *testing.T) {
	options := asAdmin(t)
	options.ImpersonateUser = "jane"
	client := connect(t, newPool(t), options)
	err := client.Typed().CoreV1().Pods("default").GetLogs("web", &corev1.PodLogOptions{}).Do(t.Context()).Error()
	wantError(t, err, `bind "jane" to a Role in the namespace "default" `+
		`with the rule {apiGroups: [""], resources: ["pods/log"], verbs: ["get"]}`)
	want(t, "IsForbidden", apierrors.IsForbidden(err), true)
	_, err = get(t.Context(), client, "/apis/apps/v1/deployments")
	wantError(t, err, `a ClusterRole with the rule {apiGroups: ["apps"], resources: ["deployments"], verbs: ["list"]}`)
	_, err = get(t.Context(), client, "/api/v1/namespaces/default/secrets/web")
	wantError(t, err, `the rule {apiGroups: [""], resources: ["secrets"], resourceNames: ["web"], verbs: ["get"]}`)
	_, err = get(t.Context(), client, "/api/v1/namespaces/default/secrets")
	wantError(t, err, `the rule {apiGroups: [""], resources: ["secrets"], verbs: ["list"]}`)
	_, err = get(t.Context(), client, "/metrics")
	wantError(t, err, `{nonResourceURLs: ["/metrics"], verbs: ["get"]}`)
}

func TestUnauthorizedHintsAtBracesAndNeverShowsTheToken(t *testing.T) {
	for token, isVariable := range map[string]bool{
		"auth.openshift_auth":                 true,
		"auth['openshift_auth'].api_key":      true,
		"cluster_token":                       true,
		"sha256~Zm9vYmFy_Zm9vYmFy":            false,
		"eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln": false,
	} {
		options := Options{Host: testfaults.Admin(t).Host, ValidateCerts: new(false), APIKey: token}
		_, err := connect(t, newPool(t), options).Resolve(t.Context(), "v1", "Pod")
		wantError(t, err, "did not accept `api_key`")
		wantHidden(t, err, token)
		want(t, "IsUnauthorized", apierrors.IsUnauthorized(err), true)
		want(t, "a hint for "+token, strings.Contains(err.Error(), "variable without braces"), isVariable)
	}
}

func TestOIDCRefreshesOnceAndPersistsOnlyWhenAsked(t *testing.T) {
	front, config := testfaults.NewOIDC(t)
	dir := t.TempDir()
	pool := newPool(t)
	path := tempFile(t, dir, "config", config)
	link := dir + "/link"
	must(t, os.Symlink(path, link))
	use := func(pool *Pool, persist *bool) string {
		_, err := get(t.Context(), connect(t, pool, Options{KubeconfigPaths: []string{link}, PersistConfig: persist}), "/version")
		must(t, err)
		data, err := os.ReadFile(path)
		must(t, err)
		return string(data)
	}
	wantText(t, use(pool, nil), "refresh-0")
	wantText(t, use(pool, new(true)), "refresh-1", "hush-hush")
	wantText(t, use(newPool(t), new(true)), "refresh-1")
	want(t, "refreshes", front.Count("POST /token"), 1)
	info, err := os.Stat(path)
	must(t, err)
	want(t, "mode", info.Mode(), 0o600)

	_, err = newPool(t).Connect(t.Context(), Options{KubeconfigInline: config})
	wantError(t, err, "invalid_grant", "Log in again")
	wantHidden(t, err, "refresh-0")
}

func TestPersistConfigSkipsVaultedKubeconfig(t *testing.T) {
	_, config := testfaults.NewOIDC(t)
	plain, err := os.ReadFile(tempFile(t, t.TempDir(), "plain", config))
	must(t, err)
	path := tempFile(t, t.TempDir(), "config", "$ANSIBLE_VAULT")
	ctx, log := withNoticeLog(t)
	options := Options{KubeconfigPaths: []string{path}, Files: map[string][]byte{path: plain}, PersistConfig: new(true)}
	_, err = newPool(t).Connect(ctx, options)
	must(t, err)
	wantText(t, strings.Join(log.Warnings(), ""), "inline or vaulted")
	after, err := os.ReadFile(path)
	must(t, err)
	want(t, "content", string(after), "$ANSIBLE_VAULT")
}
