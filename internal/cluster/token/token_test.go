package token

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"

	"kubeplay/internal/cluster"
)

// checkError checks that err contains want, or is nil if want is empty.
func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestValidate(t *testing.T) {
	for name, c := range map[string]struct {
		request   Request
		wantError string
	}{
		"the shortest lifetime": {Request{Namespace: "a", Name: "b", Seconds: 600}, ""},
		"the longest lifetime":  {Request{Namespace: "a", Name: "b", Seconds: 1 << 32}, ""},
		"too short":             {Request{Namespace: "a", Name: "b", Seconds: 599}, "but is 599"},
		"too long":              {Request{Namespace: "a", Name: "b", Seconds: 1<<32 + 1}, "expiration_seconds must be"},
		"no name":               {Request{Namespace: "a", Seconds: 600}, "must not be empty"},
		"no namespace":          {Request{Name: "b", Seconds: 600}, "must not be empty"},
		"an empty audience":     {Request{Namespace: "a", Name: "b", Seconds: 600, Audiences: []string{"c", ""}}, "an audience is empty"},
	} {
		t.Run(name, func(t *testing.T) { checkError(t, c.request.Validate(), c.wantError) })
	}
}

func TestIssue(t *testing.T) {
	request := Request{Namespace: "shop", Name: "web", Seconds: 900, Audiences: []string{"vault"}}
	for name, c := range map[string]struct {
		code                       int
		body, wantToken, wantError string
		wantExpiry                 time.Time
	}{
		"issued": {
			code:       http.StatusCreated,
			body:       `{"status":{"token":"abc","expirationTimestamp":"2030-01-02T00:00:00Z"}}`,
			wantToken:  "abc",
			wantExpiry: time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC),
		},
		"no such account": {code: http.StatusNotFound, wantError: "create the account first"},
		"forbidden":       {code: http.StatusForbidden, wantError: "Failed to get a token for ServiceAccount shop/web"},
		"an empty token":  {code: http.StatusCreated, body: `{}`, wantError: "holds no token"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				var sent authenticationv1.TokenRequest
				err := json.NewDecoder(r.Body).Decode(&sent)
				if err != nil || r.URL.Path != "/api/v1/namespaces/shop/serviceaccounts/web/token" {
					t.Errorf("got a request for %s: %v", r.URL.Path, err)
				} else if *sent.Spec.ExpirationSeconds != request.Seconds || !slices.Equal(sent.Spec.Audiences, request.Audiences) {
					t.Errorf("got the spec %+v", sent.Spec)
				}
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(c.code)
				_, _ = io.WriteString(w, c.body)
			}))
			defer server.Close()
			client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, NoKubeconfig: true})
			if err != nil {
				t.Fatal(err)
			}
			token, expiry, err := request.Issue(t.Context(), client)
			checkError(t, err, c.wantError)
			if token != c.wantToken || !expiry.Equal(c.wantExpiry) {
				t.Errorf("got %q until %s, want %q until %s", token, expiry, c.wantToken, c.wantExpiry)
			}
		})
	}
}
