package testopenshift

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	// PasswordSuffix makes any user's password, when added to their name.
	PasswordSuffix = "'s pass:word"

	challengingClient = "openshift-challenging-client"
	tokenPrefix       = "sha256~"
	tokensPath        = "/apis/oauth.openshift.io/v1/oauthaccesstokens/"
)

// oauthServer implements the authorization code grant with PKCE, for OpenShift's challenging client only.
type oauthServer struct {
	*Server

	// grants holds a grant for each code that is not yet used.
	grants sync.Map
}

type grant struct{ user, challenge string }

func init() {
	features = append(features, func(s *Server) {
		o := &oauthServer{Server: s}
		s.userOf = o.tokenOwner
		s.public.HandleFunc("GET /.well-known/oauth-authorization-server", o.serveMetadata)
		s.public.HandleFunc("GET /oauth/authorize", o.authorize)
		s.public.HandleFunc("POST /oauth/token", o.exchange)
		s.api.HandleFunc("DELETE "+tokensPath+"{name}", o.revoke)
		s.api.HandleFunc("DELETE /apis/oauth.openshift.io/v1/useroauthaccesstokens/{name}", o.revoke)
		s.api.HandleFunc("GET /apis/user.openshift.io/v1/users/~", func(w http.ResponseWriter, r *http.Request) {
			writeJSON(w, http.StatusOK, map[string]any{
				"apiVersion": "user.openshift.io/v1",
				"kind":       "User",
				"metadata":   map[string]any{"name": userName(r)},
			})
		})
	})
}

// serveMetadata serves the OAuth server's discovery document.
func (o *oauthServer) serveMetadata(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"issuer":                           o.URL,
		"authorization_endpoint":           o.URL + "/oauth/authorize",
		"token_endpoint":                   o.URL + "/oauth/token",
		"response_types_supported":         []string{"code"},
		"grant_types_supported":            []string{"authorization_code"},
		"code_challenge_methods_supported": []string{"S256"},
	})
}

// authorize checks a user's basic credentials, and redirects with an authorization code.
func (o *oauthServer) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	redirect := o.URL + "/oauth/token/implicit"
	user, password, _ := r.BasicAuth()
	wrongRedirect := query.Has("redirect_uri") && query.Get("redirect_uri") != redirect
	switch {
	case query.Get("client_id") != challengingClient || query.Get("response_type") != "code" || wrongRedirect:
		writeJSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_request"})
	case r.Header.Get("X-CSRF-Token") == "":
		w.WriteHeader(http.StatusUnauthorized)
	case user == "" || password != user+PasswordSuffix:
		w.Header().Set("WWW-Authenticate", `Basic realm="openshift"`)
		w.WriteHeader(http.StatusUnauthorized)
	default:
		code := tokenPrefix + rand.Text()
		o.grants.Store(code, grant{user, query.Get("code_challenge")})
		http.Redirect(w, r, redirect+"?"+url.Values{"code": {code}, "state": {query.Get("state")}}.Encode(), http.StatusFound)
	}
}

// exchange trades an authorization code for an access token, and stores its OAuthAccessToken. A code works only once.
func (o *oauthServer) exchange(w http.ResponseWriter, r *http.Request) {
	stored, _ := o.grants.LoadAndDelete(r.FormValue("code"))
	granted, known := stored.(grant)
	client, _, _ := r.BasicAuth()
	wrongVerifier := granted.challenge != "" && granted.challenge != hashed(r.FormValue("code_verifier"))
	if !known || client != challengingClient || wrongVerifier {
		writeJSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		return
	}
	const lifetime = int64(24 * 60 * 60)
	secret := hashed(rand.Text())
	_, err := o.objects("oauth", "oauthaccesstokens").Create(r.Context(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "oauth.openshift.io/v1",
		"kind":       "OAuthAccessToken",
		"metadata":   map[string]any{"name": storedTokenName(tokenPrefix + hashed(secret))},
		"userName":   granted.user,
		"clientName": challengingClient,
		"expiresIn":  lifetime,
	}}, metav1.CreateOptions{})
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, map[string]any{"access_token": tokenPrefix + secret, "token_type": "Bearer", "expires_in": lifetime})
}

// tokenOwner returns the user of an access token, and whether the token exists.
func (o *oauthServer) tokenOwner(ctx context.Context, token string) (string, bool) {
	secret, prefixed := strings.CutPrefix(token, tokenPrefix)
	if !prefixed {
		return "", false
	}
	object, err := o.objects("oauth", "oauthaccesstokens").Get(ctx, storedTokenName(tokenPrefix+hashed(secret)), metav1.GetOptions{})
	if err != nil {
		return "", false
	}
	user, valid := object.Object["userName"].(string)
	return user, valid
}

// revoke lets anyone delete a token whose name they know, as OpenShift's role system:oauth-token-deleter does.
func (o *oauthServer) revoke(w http.ResponseWriter, r *http.Request) {
	r.Header.Del("Impersonate-User")
	r.Header.Del("Impersonate-Group")
	r.URL.Path = tokensPath + storedTokenName(r.PathValue("name"))
	r.URL.RawPath = ""
	o.relay.ServeHTTP(w, r)
}

func hashed(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// storedTokenName returns the name that a token is stored under, since a custom
// resource's name can have no tilde or capital letter.
func storedTokenName(name string) string {
	hash, prefixed := strings.CutPrefix(name, tokenPrefix)
	if !prefixed {
		return name
	}
	return "sha256-" + hex.EncodeToString([]byte(hash))
}
