package testfaults

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Plugin is a credential plugin written in sh. Its script may call `respond STATUS_JSON`, and read $RUN, which counts from 1.
type Plugin struct {
	// Exec is a kubeconfig user's exec entry.
	Exec map[string]any
	// Dir is the script's working directory.
	Dir string
}

// NewPlugin writes a Plugin.
func NewPlugin(t testing.TB, script string) Plugin {
	t.Helper()
	const version = "client.authentication.k8s.io/v1"
	dir := t.TempDir()
	path := File(t, dir, "plugin", `cd "$(dirname "$0")"; echo >>runs; RUN=$(($(wc -l <runs)))
respond() { printf '{"apiVersion":"`+version+`","kind":"ExecCredential","status":%s}' "$1"; }
`+script)
	exec := map[string]any{"apiVersion": version, "command": "sh", "args": []any{path}, "interactiveMode": "IfAvailable"}
	return Plugin{Dir: dir, Exec: exec}
}

// User returns a kubeconfig's user entry for the plugin.
func (p Plugin) User() map[string]any { return map[string]any{"exec": p.Exec} }

// Runs returns how often the plugin has been started.
func (p Plugin) Runs() int {
	data, _ := os.ReadFile(filepath.Join(p.Dir, "runs"))
	return strings.Count(string(data), "\n")
}

// NewOIDC starts a Front that is also an OIDC issuer. It accepts each refresh token once, and only the newest ID token.
// The kubeconfig that it returns has an expired ID token and the refresh token refresh-0; the next is refresh-1.
func NewOIDC(t testing.TB) (*Front, map[string]any) {
	t.Helper()
	var issued atomic.Int32
	var valid atomic.Value
	front := NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		reply := func(code int, body map[string]string) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			_ = json.NewEncoder(w).Encode(body)
		}
		switch {
		case r.URL.Path == "/.well-known/openid-configuration":
			reply(http.StatusOK, map[string]string{"token_endpoint": "https://" + r.Host + "/token"})
		case r.URL.Path == "/token" && r.PostFormValue("refresh_token") != fmt.Sprint("refresh-", issued.Load()):
			reply(http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		case r.URL.Path == "/token":
			id := idToken(time.Hour)
			valid.Store("Bearer " + id)
			reply(http.StatusOK, map[string]string{
				"access_token":  "unused",
				"id_token":      id,
				"refresh_token": fmt.Sprint("refresh-", issued.Add(1)),
			})
		case valid.Load() != r.Header.Get("Authorization"):
			Reject(w, http.StatusUnauthorized, "Unauthorized")
		default:
			cluster.ServeHTTP(w, r)
		}
	})
	provider := map[string]any{"name": "oidc", "config": map[string]any{
		"idp-issuer-url":            front.URL,
		"idp-certificate-authority": front.CAFile,
		"client-id":                 "kubeplay",
		"client-secret":             "hush-hush",
		"id-token":                  idToken(-time.Hour),
		"refresh-token":             "refresh-0",
	}}
	return front, Kubeconfig("oidc", front.Cluster(), map[string]any{"auth-provider": provider})
}

// idToken returns a JWT with a fake signature that expires after life.
func idToken(life time.Duration) string {
	return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(life).Unix())) + ".c2ln"
}
