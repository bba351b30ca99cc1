package credential

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"kubeplay/internal/base/certpool"
)

// OIDC holds the settings of a kubeconfig's `auth-provider: {name: oidc}`.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	// CA verifies the issuer; empty means the system's roots.
	CA     []byte
	Tokens Tokens
}

// Tokens are the ID token and the refresh token. A refresh replaces both.
type Tokens struct{ ID, Refresh string }

// Session holds the newest tokens of an OIDC login, because an issuer may accept each refresh token only once.
type Session struct {
	provider OIDC
	mu       sync.Mutex
	tokens   Tokens
}

// NewSession returns a session that starts with the kubeconfig's tokens.
func NewSession(provider OIDC) *Session {
	return &Session{provider: provider, tokens: provider.Tokens}
}

// Tokens returns the newest tokens.
func (s *Session) Tokens() Tokens {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tokens
}

// Fetch returns the ID token. It first refreshes one that is missing, has expired or was rejected.
func (s *Session) Fetch(ctx context.Context, timeout time.Duration, rejected bool) (*Credential, error) {
	tokens := s.Tokens()
	expiry := refreshTime(tokens.ID)
	expired := !expiry.IsZero() && time.Now().After(expiry)
	if rejected || tokens.ID == "" || expired {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		var err error
		tokens, err = s.provider.refresh(ctx, tokens.Refresh)
		if err != nil {
			return nil, fmt.Errorf("the OIDC token has expired or was rejected, and refreshing it at %q failed: %w. Log in again",
				s.provider.Issuer, err)
		}
		s.mu.Lock()
		s.tokens = tokens
		s.mu.Unlock()
	}
	return &Credential{Token: tokens.ID, Secrets: []string{tokens.Refresh}, Expiry: refreshTime(tokens.ID)}, nil
}

// refresh exchanges a refresh token for new tokens at the issuer.
func (o OIDC) refresh(ctx context.Context, refreshToken string) (Tokens, error) {
	if refreshToken == "" {
		return Tokens{}, errors.New("the kubeconfig has no refresh-token")
	}
	client, err := o.httpClient()
	if err != nil {
		return Tokens{}, err
	}
	defer client.CloseIdleConnections()
	endpoint, err := o.tokenEndpoint(ctx, client)
	if err != nil {
		return Tokens{}, err
	}
	config := oauth2.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: endpoint}}
	token, err := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client), &oauth2.Token{RefreshToken: refreshToken}).Token()
	if failure, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The error's own text quotes the whole response body, which may echo the request.
		return Tokens{}, errors.New(strings.TrimSpace(failure.Response.Status + " " + failure.ErrorCode + " " + failure.ErrorDescription))
	}
	if err != nil {
		return Tokens{}, err
	}
	id, _ := token.Extra("id_token").(string)
	if id == "" {
		return Tokens{}, errors.New("the response has no id_token")
	}
	return Tokens{ID: id, Refresh: token.RefreshToken}, nil
}

// httpClient returns a client for the issuer, which trusts its CA and uses the environment's proxy.
func (o OIDC) httpClient() (*http.Client, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(o.CA) > 0 {
		roots, ok := certpool.FromPEM(o.CA)
		if !ok {
			return nil, errors.New("idp-certificate-authority holds no PEM certificate")
		}
		config.RootCAs = roots
	}
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config}}, nil
}

// tokenEndpoint reads the URL of the token endpoint from the issuer's discovery document.
func (o OIDC) tokenEndpoint(ctx context.Context, client *http.Client) (string, error) {
	address := strings.TrimSuffix(o.Issuer, "/") + "/.well-known/openid-configuration"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var metadata struct {
		TokenEndpoint string `json:"token_endpoint"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&metadata) != nil || metadata.TokenEndpoint == "" {
		return "", fmt.Errorf("%s (%s) names no token_endpoint", address, response.Status)
	}
	return metadata.TokenEndpoint, nil
}

// refreshTime returns a time shortly before a JWT expires, to allow for clock skew. It is zero if the token has no expiry.
func refreshTime(token string) time.Time {
	expiry := TokenExpiry(token)
	if expiry.IsZero() {
		return expiry
	}
	return expiry.Add(-10 * time.Second)
}

// TokenExpiry returns the exp claim of a JWT, without verifying the token. It is zero if the token is no JWT, or has no such
// claim.
func TokenExpiry(token string) time.Time {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	var claims struct {
		Expiry float64 `json:"exp"`
	}
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Expiry == 0 {
		return time.Time{}
	}
	return time.Unix(int64(claims.Expiry), 0)
}
