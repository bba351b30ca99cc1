// Package oauth logs in to OpenShift with a password, and revokes the token again.
//
// library-go's token request is not used: it has no time limit, and follows redirects to any server.
package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"github.com/openshift/library-go/pkg/oauth/oauthdiscovery"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubeplay/internal/cluster"
)

const discoveryPath = "/.well-known/oauth-authorization-server"

// Connect returns a client that reaches only the one server. With an empty token it sends no credentials.
type Connect func(ctx context.Context, server, token string) (*cluster.Client, error)

// Server is the OAuth server of one cluster.
type Server struct {
	connect Connect
	// apiHost is the URL of the API server.
	apiHost string
	// The issuer's URL and the two endpoints come from the discovery document.
	issuer, authorizeURL, tokenURL *url.URL
}

// Discover asks the API server at host where its OAuth server is. All of the addresses must use HTTPS.
func Discover(ctx context.Context, connect Connect, host string) (*Server, error) {
	client, err := connect(ctx, host, "")
	if err != nil {
		return nil, err
	}
	s := &Server{connect: connect, apiHost: client.Host()}
	if _, err := parseHTTPS(s.apiHost); err != nil {
		return nil, fmt.Errorf("host: %w", err)
	}
	notFound := func(cause error) error {
		return fmt.Errorf("Couldn't find OpenShift's OAuth API: "+
			"is %s the API server of an OpenShift cluster that has the built-in OAuth server? %w", s.apiHost, cause)
	}
	response := client.Typed().Discovery().RESTClient().Get().AbsPath(discoveryPath).Do(ctx)
	body, err := response.Raw()
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		// The usual advice, to give credentials, would mislead.
		return nil, notFound(fmt.Errorf("It returned %s for %s", apierrors.ReasonForError(err), discoveryPath))
	}
	if err != nil {
		return nil, withoutURL(response.Error())
	}
	var metadata oauthdiscovery.OauthAuthorizationServerMetadata
	if json.Unmarshal(body, &metadata) != nil || metadata.Issuer == "" {
		return nil, notFound(errors.New("Its " + discoveryPath + " names no issuer"))
	}
	s.issuer, err = parseHTTPS(metadata.Issuer)
	if err == nil {
		s.authorizeURL, err = parseHTTPS(metadata.AuthorizationEndpoint)
	}
	if err == nil {
		s.tokenURL, err = parseHTTPS(metadata.TokenEndpoint)
	}
	if err != nil {
		return nil, fmt.Errorf("the OAuth server that %s names: %w", s.apiHost, err)
	}
	return s, nil
}

// parseHTTPS parses a URL, and rejects one that is not HTTPS.
func parseHTTPS(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" || parsed.Host == "" {
		return nil, fmt.Errorf("%q is not an https address, and credentials are sent only over TLS", address)
	}
	return parsed, nil
}

// origin returns a URL's scheme and host.
func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }

// withoutURL drops the request's address from an error, since it may hold a code or a token.
func withoutURL(err error) error {
	if failed, has := errors.AsType[*url.Error](err); has {
		return failed.Err
	}
	return err
}
