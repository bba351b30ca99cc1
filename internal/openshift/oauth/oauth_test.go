package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"kubeplay/internal/cluster"
	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/tests/rig/testvalue"
)

// withOAuth starts an API server that is its own OAuth server, with /authorize and /token as the endpoints.
func withOAuth(t *testing.T) (*fakeapi.Server, *Server) {
	t.Helper()
	api := fakeapi.New(t)
	const document = "issuer: '%[1]s', authorization_endpoint: '%[1]s/authorize', token_endpoint: '%[1]s/token'"
	api.Reply(discoveryPath, fmt.Sprintf(document, api.URL))
	server, err := discover(t, api)
	if err != nil {
		t.Fatal(err)
	}
	return api, server
}

func discover(t *testing.T, api *fakeapi.Server) (*Server, error) {
	t.Helper()
	return Discover(t.Context(), func(ctx context.Context, host, token string) (*cluster.Client, error) {
		return cluster.NewPool().Connect(ctx, api.Options(host, token))
	}, api.URL)
}

func TestDiscoverErrors(t *testing.T) {
	for name, c := range map[string]struct{ document, want string }{
		"not OpenShift": {"", "Couldn't find OpenShift's OAuth API"},
		"no issuer":     {"other: 1", "names no issuer"},
		"plain HTTP":    {"issuer: 'https://HOST', authorization_endpoint: 'https://HOST', token_endpoint: 'http://HOST'", "only over TLS"},
	} {
		t.Run(name, func(t *testing.T) {
			api := fakeapi.New(t)
			if c.document != "" {
				api.Reply(discoveryPath, strings.ReplaceAll(c.document, "HOST", strings.TrimPrefix(api.URL, "https://")))
			}
			_, err := discover(t, api)
			testvalue.WantError(t, err, c.want)
		})
	}
}

// challengeThen challenges each request that lacks the password hunter2, and redirects the others to location.
// STATE in the location stands for the request's state.
func challengeThen(location string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.Header().Set("WWW-Authenticate", `Basic realm="openshift"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Redirect(w, r, strings.ReplaceAll(location, "STATE", r.FormValue("state")), http.StatusFound)
	}
}

func TestRespond(t *testing.T) {
	other := fakeapi.New(t)
	other.Handle("/", func(http.ResponseWriter, *http.Request) { t.Error("the login followed a redirect to another server") })
	for name, c := range map[string]struct{ password, location, wantErr string }{
		"success":            {"hunter2", "/done?code=good&state=STATE", ""},
		"wrong password":     {"other", "", "the user name or the password is wrong"},
		"wrong state":        {"hunter2", "/done?code=good&state=other", "the state of another login"},
		"OAuth error":        {"hunter2", "/done?error=access_denied&error_description=locked", "returned access_denied: locked"},
		"code is rejected":   {"hunter2", "/done?code=bad&state=STATE", "Failed to obtain an authorization token"},
		"redirect elsewhere": {"hunter2", other.URL, "the password goes only to the OAuth server"},
		"redirect loop":      {"hunter2", "/authorize", "redirected 10 times"},
	} {
		t.Run(name, func(t *testing.T) {
			api, server := withOAuth(t)
			api.Handle("/authorize", challengeThen(c.location))
			api.Handle("POST /token", func(w http.ResponseWriter, r *http.Request) {
				if r.FormValue("code") != "good" || r.FormValue("code_verifier") == "" {
					w.WriteHeader(http.StatusBadRequest)
					return
				}
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, `{"access_token": "sha256~new"}`)
			})
			challenge, err := server.Challenge(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			token, err := challenge.Respond(t.Context(), "me", c.password)
			if c.wantErr != "" {
				testvalue.WantError(t, err, c.wantErr)
			} else if err != nil || token != "sha256~new" {
				t.Errorf("got %q, %v", token, err)
			}
		})
	}
}

func TestChallengeWithoutPasswordProvider(t *testing.T) {
	api, server := withOAuth(t)
	api.Fail("/authorize", http.StatusUnauthorized)
	_, err := server.Challenge(t.Context())
	testvalue.WantError(t, err, "no identity provider that takes a password")
	if rejected, ok := errors.AsType[*RejectedError](err); !ok || rejected.Code != http.StatusUnauthorized {
		t.Errorf("got %#v", err)
	}
}

func TestRevoke(t *testing.T) {
	const (
		token = "sha256~abc"
		// name ends in the SHA-256 of abc.
		name = "sha256~ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0"
	)
	for title, c := range map[string]struct {
		token  string
		dryRun bool
		// code and details describe the Status with which the server responds.
		code       int
		details    string
		want       bool
		wantWrites int
		wantErr    string
	}{
		"valid":                  {token: token + "\n", code: http.StatusOK, want: true, wantWrites: 1},
		"dry run":                {token: token, dryRun: true, code: http.StatusOK, want: true},
		"expired":                {token: token, code: http.StatusUnauthorized, wantWrites: 1},
		"deleted a moment ago":   {token: token, code: http.StatusNotFound, details: name, wantWrites: 1},
		"no token API":           {token: token, code: http.StatusNotFound, wantWrites: 1, wantErr: "may still be good"},
		"not a token from OAuth": {token: "my_token", wantErr: "nothing was revoked"},
	} {
		t.Run(title, func(t *testing.T) {
			api, server := withOAuth(t)
			respond := func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(c.code)
				status := "Failure"
				if c.code == http.StatusOK {
					status = "Success"
				}
				_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":%q,"code":%d,"details":{"name":%q}}`,
					status, c.code, c.details)
			}
			api.Handle("DELETE /apis/oauth.openshift.io/v1/oauthaccesstokens/"+name, respond)
			api.Handle("GET /apis/user.openshift.io/v1/users/~", respond)
			revoked, err := server.Revoke(t.Context(), c.token, c.dryRun)
			if c.wantErr != "" {
				testvalue.WantError(t, err, c.wantErr)
			} else if err != nil {
				t.Error(err)
			}
			if revoked != c.want || len(api.Writes()) != c.wantWrites {
				t.Errorf("got %t and the writes %v", revoked, api.Writes())
			}
		})
	}
}
