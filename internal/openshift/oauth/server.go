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
	connect                 Connect
	api                     string
	issuer, grant, exchange *url.URL
}

// Discover asks the API server at host where its OAuth server is.
func Discover(ctx context.Context, connect Connect, host string) (*Server, error) {
	client, err := connect(ctx, host, "")
	if err != nil {
		return nil, err
	}
	s := &Server{connect: connect, api: client.Host()}
	if _, err := secure(s.api); err != nil {
		return nil, fmt.Errorf("host: %w", err)
	}
	notFound := func(cause error) error {
		return fmt.Errorf("Couldn't find OpenShift's OAuth API: is %s the API server of an OpenShift cluster that has the built-in OAuth server? %w", s.api, cause)
	}
	answer := client.Typed().Discovery().RESTClient().Get().AbsPath(discoveryPath).Do(ctx)
	body, err := answer.Raw()
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		// The usual advice, to give credentials, would mislead.
		return nil, notFound(fmt.Errorf("It answered %s for %s", apierrors.ReasonForError(err), discoveryPath))
	} else if err != nil {
		return nil, withoutURL(answer.Error())
	}
	var metadata oauthdiscovery.OauthAuthorizationServerMetadata
	if json.Unmarshal(body, &metadata) != nil || metadata.Issuer == "" {
		return nil, notFound(errors.New("Its " + discoveryPath + " names no issuer"))
	}
	s.issuer, err = secure(metadata.Issuer)
	if err == nil {
		s.grant, err = secure(metadata.AuthorizationEndpoint)
		if err == nil {
			s.exchange, err = secure(metadata.TokenEndpoint)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the OAuth server that %s names: %w", s.api, err)
	}
	return s, nil
}

func secure(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" || parsed.Host == "" {
		return nil, fmt.Errorf("%q is not an https address, and credentials are sent only over TLS", address)
	}
	return parsed, nil
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }

// withoutURL drops the request's address from an error, since it may hold a code or a token.
func withoutURL(err error) error {
	if failed, has := errors.AsType[*url.Error](err); has {
		return failed.Err
	}
	return err
}
