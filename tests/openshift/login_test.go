//go:build integration

package openshift

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testopenshift"
)

func TestAuthInteroperatesWithOc(t *testing.T) {
	t.Parallel()
	server := e2e.OpenShift(t)
	user := testcluster.Namespace(t)
	ca := e2e.TempFile(t, "ca.pem", string(server.CA()))
	password := user + testopenshift.PasswordSuffix
	ocPath := testenv.Executable("oc", "oc")
	env := map[string]string{"KUBECONFIG": e2e.TempFile(t, "kubeconfig", "")}
	oc := func(args ...string) e2e.Play { return e2e.Play{Command: []string{ocPath}, Args: args, Env: env} }

	e2e.WantText(t, oc("login", server.URL, "--certificate-authority", ca, "-u", user, "-p", "wrong").Fail(t), "Login failed (401")
	e2e.WantText(t, oc("login", server.URL, "--certificate-authority", ca, "-u", user, "-p", password).Pass(t), "Login successful")
	e2e.WantText(t, oc("whoami").Pass(t), user)
	token := strings.TrimSpace(oc("whoami", "--show-token").Pass(t))

	output := e2e.Play{Args: []string{"-vvv"}, Env: env, Vars: map[string]any{
		"ns": user, "server": server.URL, "ca": ca, "password": password, "token": token, "oc": ocPath,
	}, Text: `
- hosts: localhost
  gather_facts: false
  module_defaults: {group/community.okd.okd: {host: "{{ server }}", ca_cert: "{{ ca }}"}}
  tasks:
    - community.okd.openshift_auth: {state: absent, api_key: "{{ token }}"}
      register: theirs
      failed_when: theirs is not changed
    - k8s_auth: {username: "{{ ns }}", password: "{{ password }}"}
      register: login
      no_log: true
    - command: "{{ oc }} logout --token {{ login.k8s_auth.api_key }}"
      no_log: true
    - community.okd.openshift_auth: {state: absent, api_key: "{{ login.k8s_auth.api_key }}"}
      register: ours
      failed_when: ours is changed
`}.Pass(t)
	e2e.WantText(t, output, "does not know the token")
	e2e.WantNoText(t, output, "sha256~", "s pass:w")
	e2e.WantText(t, oc("whoami").Fail(t), "Unauthorized")
}

// The first part of a request's path names the fault that the fake servers inject.
func TestAuthSendsPasswordOnlyToOAuthServer(t *testing.T) {
	t.Parallel()
	const password, token = "256", "sha256~made-up" // The password is a part of the token.
	var leaks atomic.Int32                          // requests that carried a credential to the wrong place
	count := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { leaks.Add(1) })
	elsewhere := httptest.NewTLSServer(count)
	plain := httptest.NewServer(count)
	t.Cleanup(elsewhere.Close)
	t.Cleanup(plain.Close)

	redirects := map[string]string{"elsewhere": elsewhere.URL, "downgrade": plain.URL}
	oauth := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fault, step, _ := strings.Cut(r.URL.Path[1:], "/")
		_, given, _ := r.BasicAuth()
		if given != "" && (fault == "browser" || step == "token") {
			leaks.Add(1)
		}
		serveOAuth(w, r, fault, step, redirects[fault], token)
	}))
	t.Cleanup(oauth.Close)

	sum := sha256.Sum256([]byte("made-up"))
	name := "sha256~" + base64.RawURLEncoding.EncodeToString(sum[:])
	api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _, hasPassword := r.BasicAuth()
		authenticatedGet := r.Method == http.MethodGet && r.Header.Get("Authorization") != ""
		if hasPassword || authenticatedGet {
			leaks.Add(1)
		}
		fault, path, _ := strings.Cut(r.URL.Path[1:], "/")
		issuer := oauth.URL + "/" + fault
		if fault == "plain" {
			issuer = plain.URL
		}
		switch {
		case fault == "gone" && path == "apis/oauth.openshift.io/v1/oauthaccesstokens/"+name:
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", `+
				`"reason": "NotFound", "details": {"name": %q}}`, name)
		case fault == "kubernetes" || r.Method == http.MethodDelete:
			http.NotFound(w, r)
		default:
			fmt.Fprintf(w, `{"issuer": "%[1]s", "authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/token"}`, issuer)
		}
	}))
	t.Cleanup(api.Close)

	type attempt map[string]any
	output := e2e.Play{Args: []string{"-vvv"}, Env: map[string]string{"KUBECONFIG": e2e.OpenShift(t).Kubeconfig}, Vars: map[string]any{
		"ns": "unused", "api": api.URL, "token": token,
		"login": attempt{"username": "dev", "password": password, "ca_cert": e2e.TempFile(t, "ca.pem", string(e2e.OpenShift(t).CA()))},
		"faults": []attempt{
			{"path": "kubernetes", "want": "Couldn't find OpenShift's OAuth API"},
			{"path": "plain", "want": "credentials are sent only over TLS"},
			{"path": "elsewhere", "want": "the password goes only to the OAuth server"},
			{"path": "downgrade", "want": "the password goes only to the OAuth server"},
			{"path": "browser", "want": "no identity provider that takes a password"},
			{"path": "loop", "want": "redirected 10 times"},
			{"path": "denied", "want": "access_denied: scope denied"},
			{"path": "forged", "want": "another login"},
			{"path": "echo", "want": "bad header Basic ********"},
			{"path": "spent", "want": "invalid_grant"},
			{"path": "silent", "with": attempt{"request_timeout": 1}, "want": "request_timeout"},
			{"path": "good", "with": attempt{"host": plain.URL}, "want": "credentials are sent only over TLS"},
			{"path": "good", "with": attempt{"ca_cert": nil}, "want": "certificate verify failed"},
			{"path": "good", "with": attempt{"username": "a:b"}, "want": "cannot hold a colon"},
			{"path": "good", "with": attempt{"password": nil}, "want": "missing: password"},
			{"path": "good", "with": attempt{"state": "absent", "api_key": token}, "want": "may still be good"},
		},
	}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - community.okd.openshift_auth: "{{ login | combine({'host': api + '/' + item.path}, item.with | default({})) }}"
      loop: "{{ faults }}"
      register: got
      failed_when: got.k8s_auth is defined or item.want not in got.msg
    - community.okd.openshift_auth: {host: "{{ api }}/good", username: dev, password: "{{ login.password }}", verify_ssl: false}
      register: got
      failed_when: got.k8s_auth.api_key != token or got.k8s_auth.host != api + '/good'
    - community.okd.openshift_auth: {host: "{{ api }}/gone", state: absent, api_key: "{{ token }}", ca_cert: "{{ login.ca_cert }}"}
`}.Pass(t)
	e2e.WantText(t, output, "changed=0")
	if leaks.Load() > 0 {
		t.Errorf("%d requests went where they should not", leaks.Load())
	}
}

// serveOAuth responds to one step of a login, authorize or token, with the named fault.
// If redirectTo is not empty, a request with a password is redirected there.
func serveOAuth(w http.ResponseWriter, r *http.Request, fault, step, redirectTo, token string) {
	_, password, _ := r.BasicAuth()
	redirect := func(to string) { http.Redirect(w, r, to, http.StatusFound) }
	switch {
	case step == "token" && fault == "spent":
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
	case step == "token":
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": %q}`, token)
	case fault == "silent":
		<-r.Context().Done()
	case fault == "browser":
		w.WriteHeader(http.StatusUnauthorized)
	case password == "":
		w.Header().Set("WWW-Authenticate", `Basic realm="openshift"`)
		w.WriteHeader(http.StatusUnauthorized)
	case redirectTo != "":
		redirect(redirectTo)
	case fault == "loop":
		redirect(r.URL.String())
	case fault == "denied":
		redirect("?error=access_denied&error_description=scope+denied")
	case fault == "forged":
		redirect("?code=1&state=other")
	case fault == "echo":
		http.Error(w, "bad header "+r.Header.Get("Authorization"), http.StatusBadRequest)
	default:
		redirect("?code=1&state=" + r.FormValue("state"))
	}
}
