package cluster

import (
	"context"
	"net/http"
	"net/url"
)

// Token returns the current bearer token, or "" if there is none. It is for other services that accept it, such as the image
// registry.
func (c *Client) Token(ctx context.Context) (string, error) {
	current, err := c.credential(ctx, nil)
	if err != nil {
		return "", err
	}
	return current.Token, nil
}

// ProxyFor returns the proxy for a request to a service other than the API server: the task's, or else the environment's.
func (o *Options) ProxyFor(request *http.Request) (*url.URL, error) {
	chosen, err := chooseProxy(o, "", request.URL)
	return chosen.Parsed, err
}
