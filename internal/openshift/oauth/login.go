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
	// challengingClient is OpenShift's built-in client for programs that answer a Basic challenge.
	challengingClient = "openshift-challenging-client"
	maxRedirects      = 10
)

// RejectedError is an answer of the authorization endpoint that ends a login.
type RejectedError struct {
	Address string
	Code    int

	cause string
}

func (e *RejectedError) Error() string { return "Authorization failed: " + e.cause }

func (c *Challenge) refused(got reply, format string, args ...any) error {
	return &RejectedError{Address: c.config.Endpoint.AuthURL, Code: got.code, cause: fmt.Sprintf(format, args...)}
}

// Challenge is a login at the point where the server asks for the password.
type Challenge struct {
	server          *Server
	client          *http.Client
	config          oauth2.Config
	address         string
	state, verifier string
}

// Challenge starts a login, and fails unless the server takes passwords. It changes nothing.
func (s *Server) Challenge(ctx context.Context) (*Challenge, error) {
	client, err := s.connect(ctx, origin(s.grant), "")
	if err != nil {
		return nil, err
	}
	c := &Challenge{server: s, state: rand.Text(), verifier: oauth2.GenerateVerifier(), config: oauth2.Config{
		ClientID:    challengingClient,
		RedirectURL: oauthdiscovery.OpenShiftOAuthTokenImplicitURL(s.issuer.String()),
		Endpoint:    oauth2.Endpoint{AuthURL: s.grant.String(), TokenURL: s.exchange.String(), AuthStyle: oauth2.AuthStyleInHeader},
	}}
	c.client = &http.Client{Transport: client.HTTPClient().Transport, CheckRedirect: c.checkRedirect}
	c.address = c.config.AuthCodeURL(c.state, oauth2.S256ChallengeOption(c.verifier))
	got, err := c.ask(ctx, nil)
	switch {
	case err != nil:
		return nil, fmt.Errorf("Authorization failed: %w", err)
	case got.code == http.StatusUnauthorized && got.wantsPassword:
		return c, nil
	case got.code == http.StatusUnauthorized || got.code == http.StatusOK:
		return nil, c.refused(got, "%s has no identity provider that takes a password. Get a token at %s, and use it as api_key",
			origin(s.grant), oauthdiscovery.OpenShiftOAuthTokenRequestURL(s.issuer.String()))
	}
	return nil, c.refused(got, "%s", got.problem)
}

// Respond sends the password, and returns a new token.
func (c *Challenge) Respond(ctx context.Context, user, password string) (string, error) {
	got, err := c.ask(ctx, url.UserPassword(user, password))
	switch {
	case err != nil:
		return "", fmt.Errorf("Authorization failed: %w", err)
	case got.code == http.StatusUnauthorized:
		return "", c.refused(got, "the user name or the password is wrong, says %s", origin(c.server.grant))
	case got.grant.Get("code") == "":
		return "", c.refused(got, "%s", got.problem)
	case got.grant.Get("state") != c.state:
		return "", c.refused(got, "%s answered for another login than this one", origin(c.server.grant))
	}
	client, err := c.server.connect(ctx, origin(c.server.exchange), "")
	if err != nil {
		return "", err
	}
	token, err := c.config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, client.HTTPClient()), got.grant.Get("code"), oauth2.VerifierOption(c.verifier))
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		return "", fmt.Errorf("Failed to obtain an authorization token: %s", explanation(refusal.Response, refusal.Body))
	} else if err != nil {
		return "", fmt.Errorf("Failed to obtain an authorization token: %w", withoutURL(err))
	}
	return token.AccessToken, nil
}

// reply is how the authorization endpoint answered.
type reply struct {
	code          int
	wantsPassword bool
	grant         url.Values
	// problem describes the reply, in case it is not the expected one.
	problem string
}

func (c *Challenge) ask(ctx context.Context, login *url.Userinfo) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.address, nil)
	if err != nil {
		return reply{}, err
	}
	// Without this header the server takes the client for a browser, and makes no challenge.
	request.Header.Set("X-CSRF-Token", "1")
	if password, given := login.Password(); given {
		request.SetBasicAuth(login.Username(), password)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return reply{}, withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	var body json.RawMessage
	_ = json.NewDecoder(response.Body).Decode(&body) // Only a failure has one.
	got := reply{code: response.StatusCode, problem: explanation(response, body)}
	got.wantsPassword = slices.ContainsFunc(response.Header.Values("WWW-Authenticate"), func(challenge string) bool {
		return strings.HasPrefix(strings.ToLower(challenge), "basic")
	})
	if location, err := response.Location(); err == nil {
		got.grant = location.Query()
	}
	if got.grant.Has("error") {
		got.problem = fmt.Sprintf("%s answered %.100s: %.300s", origin(c.server.grant), got.grant.Get("error"), got.grant.Get("error_description"))
	}
	return got, nil
}

// checkRedirect stops at the redirect that carries the verdict, and at any that leaves the server.
func (c *Challenge) checkRedirect(next *http.Request, earlier []*http.Request) error {
	server := origin(c.server.grant)
	switch query := next.URL.Query(); {
	case query.Has("code") || query.Has("error"):
		return http.ErrUseLastResponse
	case origin(next.URL) != server:
		return fmt.Errorf("%s redirected to %s, and the password goes only to the OAuth server. Get a token with `oc login`, and use it as api_key",
			server, origin(next.URL))
	case len(earlier) >= maxRedirects:
		return fmt.Errorf("%s redirected %d times", server, maxRedirects)
	}
	return nil
}

// explanation takes a failure's message from the Status into which the cluster client has turned it.
func explanation(response *http.Response, body []byte) string {
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Message != "" {
		return status.Message
	}
	return fmt.Sprintf("%s answered %s", origin(response.Request.URL), response.Status)
}
