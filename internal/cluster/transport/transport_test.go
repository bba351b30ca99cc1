package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster/credential"
)

func echoAuthorization(request *http.Request) (*http.Response, error) {
	return respond(http.StatusOK, request.Header.Get("Authorization")), nil
}

func TestAuthorizationHeader(t *testing.T) {
	for name, c := range map[string]struct{ token, password, want string }{
		"a token":                {token: "abc", want: "Bearer abc"},
		"a password":             {password: "pw", want: "Basic bWU6cHc="},
		"a token and a password": {token: "abc", password: "pw", want: "Bearer abc"},
		"only a username":        {},
	} {
		t.Run(name, func(t *testing.T) {
			client := newTestClient(t, echoAuthorization)
			client.Username = "me"
			client.Password = c.password
			client.Credential = func(context.Context, *credential.Credential) (*credential.Credential, error) {
				return &credential.Credential{Token: c.token}, nil
			}
			wantEqual(t, "Authorization", get(t.Context(), client, podsPath).body, c.want)
		})
	}
}

func TestRenewalAfterUnauthorized(t *testing.T) {
	for name, c := range map[string]struct {
		static, acceptedBefore, sameToken bool
		// valid is the token that the server accepts. Renewals give token-1, token-2 and so on.
		valid                  string
		wantCode, wantRenewals int
	}{
		"a static credential":              {static: true, valid: "token-1", wantCode: 401},
		"an expired token":                 {valid: "token-1", wantCode: 200, wantRenewals: 1},
		"a login that never worked":        {valid: "token-2", wantCode: 401, wantRenewals: 1},
		"two expired tokens in a row":      {acceptedBefore: true, valid: "token-2", wantCode: 200, wantRenewals: 2},
		"a revoked login":                  {acceptedBefore: true, wantCode: 401, wantRenewals: maxRenewals},
		"a renewal that returns its input": {acceptedBefore: true, sameToken: true, wantCode: 401, wantRenewals: 1},
	} {
		t.Run(name, func(t *testing.T) {
			client := newTestClient(t, func(request *http.Request) (*http.Response, error) {
				if request.Header.Get("Authorization") != "Bearer "+c.valid {
					return respond(http.StatusUnauthorized, ""), nil
				}
				return respond(http.StatusOK, ""), nil
			})
			client.Renewable = !c.static
			client.Link.accepted.Store(c.acceptedBefore)
			current := &credential.Credential{Token: "token-0"}
			var renewals int
			client.Credential = func(_ context.Context, rejected *credential.Credential) (*credential.Credential, error) {
				if rejected != nil {
					renewals++
					current = &credential.Credential{Token: fmt.Sprint("token-", renewals)}
					if c.sameToken {
						current.Token = rejected.Token
					}
				}
				return current, nil
			}
			// The second request must cause no further renewal.
			for range 2 {
				wantEqual(t, "status", get(t.Context(), client, podsPath).code, c.wantCode)
				wantEqual(t, "renewals", renewals, c.wantRenewals)
			}
		})
	}
}

func TestCredentialErrorSendsNothing(t *testing.T) {
	var attempts int
	client := newTestClient(t, counted(&attempts, echoAuthorization))
	failure := errors.New("no login")
	client.Credential = func(context.Context, *credential.Credential) (*credential.Credential, error) { return nil, failure }
	wantEqual(t, "error", get(t.Context(), client, podsPath).err, failure)
	wantEqual(t, "attempts", attempts, 0)
}

func TestRoundTripRejectsAnotherServer(t *testing.T) {
	var attempts int
	client := newTestClient(t, counted(&attempts, echoAuthorization))
	client.Link.Parsed = &url.URL{Scheme: "http", Host: "other.test"}
	wantError(t, get(t.Context(), client, podsPath).err, "redirected to "+testServer)
	wantEqual(t, "attempts", attempts, 0)
}

func TestServerWarningsReachTask(t *testing.T) {
	var log notice.Log
	client := newTestClient(t, failWith(200, "", "Warning", `299 - "v1beta1 is deprecated"`, "Warning", `110 cache "stale"`))
	get(notice.With(t.Context(), &log), client, podsPath)
	wantEqual(t, "warnings", strings.Join(log.Warnings(), "|"), "v1beta1 is deprecated")
}

func TestTrace(t *testing.T) {
	ok := failWith(200, "")
	for name, c := range map[string]struct {
		path    string
		server  fakeServer
		asRetry bool
		want    string
	}{
		"no query":             {path: "/a?command=secret", server: ok, want: "GET /a 200 0s"},
		"a watch":              {path: "/a?watch=true", server: ok, want: "GET /a 200 0s (watch)"},
		"a dry run":            {path: "/a?dryRun=All", server: ok, want: "GET /a 200 0s (dry run)"},
		"a token's name":       {path: "/oauthaccesstokens/secret", server: ok, want: "GET /oauthaccesstokens/*** 200 0s"},
		"a retry":              {path: "/a", server: once(breakWith(errReset)), want: "GET /a no response 0s|GET /a 200 0s (retry)"},
		"a caller's own retry": {path: "/a", server: ok, asRetry: true, want: "GET /a 200 0s (retry)"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var lines []string
				ctx := notice.With(t.Context(), &notice.Log{OnTrace: func(line string) { lines = append(lines, line) }})
				if c.asRetry {
					ctx = AsRetry(ctx)
				}
				get(ctx, newTestClient(t, c.server), c.path)
				wantEqual(t, "trace", strings.Join(lines, "|"), c.want)
			})
		})
	}
}
