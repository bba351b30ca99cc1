package cluster

import (
	"context"
	"net/http"
	"net/url"
)

// Token returns the current bearer token, or "", for a service of the cluster that takes it too, such as its registry.
func (c *Client) Token(ctx context.Context) (string, error) {
	current, err := c.credential(ctx, nil)
	if err != nil {
		return "", err
	}
	return current.Token, nil
}

// ProxyFor chooses the proxy for a request to such a service: the task's, or else the environment's.
func (o *Options) ProxyFor(request *http.Request) (*url.URL, error) {
	chosen, err := chooseProxy(o, "", request.URL)
	return chosen.Parsed, err
}
