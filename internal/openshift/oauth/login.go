package oauth

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/openshift/library-go/pkg/oauth/oauthdiscovery"
	"golang.org/x/oauth2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// challengingClient is OpenShift's built-in OAuth client for tools that respond to a Basic challenge.
	challengingClient = "openshift-challenging-client"
	maxRedirects      = 10
)

// RejectedError reports that the authorization endpoint did not grant a login. Address is its URL, and Code the HTTP status.
type RejectedError struct {
	Address string
	Code    int

	cause string
}

func (e *RejectedError) Error() string { return "Authorization failed: " + e.cause }

// rejected returns a RejectedError for a response of the authorization endpoint.
func (c *Challenge) rejected(got authorizeResponse, format string, args ...any) error {
	return &RejectedError{Address: c.config.Endpoint.AuthURL, Code: got.code, cause: fmt.Sprintf(format, args...)}
}

// Challenge is a login in progress, at the point where the server has asked for the password.
type Challenge struct {
	server *Server
	client *http.Client
	config oauth2.Config
	// address is the URL of the authorization request.
	address string
	// state ties the response to this login, and verifier is its PKCE code verifier.
	state, verifier string
}

// Challenge starts a login. It fails unless the server accepts passwords, and it changes nothing on the server.
func (s *Server) Challenge(ctx context.Context) (*Challenge, error) {
	client, err := s.connect(ctx, origin(s.authorizeURL), "")
	if err != nil {
		return nil, err
	}
	c := &Challenge{server: s, state: rand.Text(), verifier: oauth2.GenerateVerifier(), config: oauth2.Config{
		ClientID:    challengingClient,
		RedirectURL: oauthdiscovery.OpenShiftOAuthTokenImplicitURL(s.issuer.String()),
		Endpoint:    oauth2.Endpoint{AuthURL: s.authorizeURL.String(), TokenURL: s.tokenURL.String(), AuthStyle: oauth2.AuthStyleInHeader},
	}}
	c.client = &http.Client{Transport: client.HTTPClient().Transport, CheckRedirect: c.checkRedirect}
	c.address = c.config.AuthCodeURL(c.state, oauth2.S256ChallengeOption(c.verifier))
	got, err := c.authorize(ctx, nil)
	switch {
	case err != nil:
		return nil, fmt.Errorf("Authorization failed: %w", err)
	case got.code == http.StatusUnauthorized && got.wantsPassword:
		return c, nil
	case got.code == http.StatusUnauthorized || got.code == http.StatusOK:
		return nil, c.rejected(got, "%s has no identity provider that takes a password. Get a token at %s, and use it as api_key",
			origin(s.authorizeURL), oauthdiscovery.OpenShiftOAuthTokenRequestURL(s.issuer.String()))
	}
	return nil, c.rejected(got, "%s", got.problem)
}

// Respond sends the password, and returns a new token.
func (c *Challenge) Respond(ctx context.Context, user, password string) (string, error) {
	got, err := c.authorize(ctx, url.UserPassword(user, password))
	switch {
	case err != nil:
		return "", fmt.Errorf("Authorization failed: %w", err)
	case got.code == http.StatusUnauthorized:
		return "", c.rejected(got, "the user name or the password is wrong, according to %s", origin(c.server.authorizeURL))
	case got.redirectQuery.Get("code") == "":
		return "", c.rejected(got, "%s", got.problem)
	case got.redirectQuery.Get("state") != c.state:
		return "", c.rejected(got, "%s responded with the state of another login", origin(c.server.authorizeURL))
	}
	client, err := c.server.connect(ctx, origin(c.server.tokenURL), "")
	if err != nil {
		return "", err
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, client.HTTPClient())
	token, err := c.config.Exchange(ctx, got.redirectQuery.Get("code"), oauth2.VerifierOption(c.verifier))
	if rejection, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return "", fmt.Errorf("Failed to obtain an authorization token: %s", failureMessage(rejection.Response, rejection.Body))
	}
	if err != nil {
		return "", fmt.Errorf("Failed to obtain an authorization token: %w", withoutURL(err))
	}
	return token.AccessToken, nil
}

// authorizeResponse holds the parts of the authorization endpoint's response that a login needs.
type authorizeResponse struct {
	code int
	// wantsPassword is set if the response has a Basic challenge.
	wantsPassword bool
	// redirectQuery is the query of the Location header, which carries the authorization code or an error.
	redirectQuery url.Values
	// problem describes the response, for an error message if it is not the expected one.
	problem string
}

// authorize sends the authorization request, with Basic authentication unless login is nil.
func (c *Challenge) authorize(ctx context.Context, login *url.Userinfo) (authorizeResponse, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.address, nil)
	if err != nil {
		return authorizeResponse{}, err
	}
	// Without this header the server takes the client for a browser, and makes no challenge.
	request.Header.Set("X-CSRF-Token", "1")
	if password, given := login.Password(); given {
		request.SetBasicAuth(login.Username(), password)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return authorizeResponse{}, withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	var body json.RawMessage
	_ = json.NewDecoder(response.Body).Decode(&body) // Only a failure has one.
	got := authorizeResponse{code: response.StatusCode, problem: failureMessage(response, body)}
	got.wantsPassword = slices.ContainsFunc(response.Header.Values("WWW-Authenticate"), func(challenge string) bool {
		return strings.HasPrefix(strings.ToLower(challenge), "basic")
	})
	if location, err := response.Location(); err == nil {
		got.redirectQuery = location.Query()
	}
	if got.redirectQuery.Has("error") {
		got.problem = fmt.Sprintf("%s returned %.100s: %.300s",
			origin(c.server.authorizeURL), got.redirectQuery.Get("error"), got.redirectQuery.Get("error_description"))
	}
	return got, nil
}

// checkRedirect follows redirects only within the OAuth server. It stops at the one that carries the code or an error.
func (c *Challenge) checkRedirect(next *http.Request, earlier []*http.Request) error {
	server := origin(c.server.authorizeURL)
	switch query := next.URL.Query(); {
	case query.Has("code") || query.Has("error"):
		return http.ErrUseLastResponse
	case origin(next.URL) != server:
		return fmt.Errorf("%s redirected to %s, and the password goes only to the OAuth server. "+
			"Get a token with `oc login`, and use it as api_key",
			server, origin(next.URL))
	case len(earlier) >= maxRedirects:
		return fmt.Errorf("%s redirected %d times", server, maxRedirects)
	}
	return nil
}

// failureMessage describes an unexpected response. It prefers the message in the body, which the cluster client's transport has
// turned into a Status.
func failureMessage(response *http.Response, body []byte) string {
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Message != "" {
		return status.Message
	}
	return fmt.Sprintf("%s returned %s", origin(response.Request.URL), response.Status)
}
