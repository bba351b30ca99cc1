package cluster

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"kubeplay/internal/cluster/credential"
	"kubeplay/internal/cluster/transport"
)

// Client is one task's view of a cluster. It is safe for concurrent use.
type Client struct {
	link     *link
	identity identity
	// login is nil if the credential cannot be renewed.
	login *login
	// saver is nil unless refreshed OIDC tokens are to be written to the kubeconfig.
	saver     *tokenSaver
	namespace string
	origin    Origin
	timeout   time.Duration

	requests *transport.Client
	config   *rest.Config
	http     *http.Client
	dynamic  *dynamic.DynamicClient
	typed    func() *kubernetes.Clientset
	kinds    catalog
	overlay  Overlay

	mu      sync.Mutex
	secrets []string
}

// configure builds the REST config, and the HTTP, dynamic and typed clients that share it.
func (c *Client) configure(as rest.ImpersonationConfig) error {
	c.requests = &transport.Client{
		Link:           c.link.Link,
		Timeout:        c.timeout,
		Credential:     c.credential,
		Renewable:      c.login != nil,
		Username:       c.identity.Username,
		Password:       c.identity.Password,
		OnUnauthorized: c.unauthorizedHint,
	}
	c.config = &rest.Config{
		Host:        c.link.Server,
		UserAgent:   "kubeplay",
		Impersonate: as,
		QPS:         -1,
		// JSON, so that the transport can read and explain a failure.
		ContentConfig:  rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
		WarningHandler: rest.NoWarnings{},
		WrapTransport: func(upgrader http.RoundTripper) http.RoundTripper {
			return overlayTransport{client: c, next: c.requests.Wrap(upgrader)}
		},
		// Only WebSocket and SPDY dialers use the proxy and TLS settings. Every other request uses the link's connections.
		Proxy: http.ProxyURL(c.link.Proxy.Parsed),
		TLSClientConfig: rest.TLSClientConfig{
			Insecure:   c.link.Insecure,
			ServerName: c.link.ServerName,
			CAData:     c.link.CA,
			CertData:   c.identity.Cert,
			KeyData:    c.identity.Key,
			NextProtos: []string{"http/1.1"},
		},
	}
	wrapped, err := rest.HTTPWrappersForConfig(c.config, nil)
	if err != nil {
		return err
	}
	c.http = &http.Client{Transport: wrapped}
	c.dynamic, err = dynamic.NewForConfigAndClient(c.config, c.http)
	if err != nil {
		return err
	}
	c.typed = sync.OnceValue(func() *kubernetes.Clientset {
		// This fails only for a config that the dynamic client would have rejected.
		typed, _ := kubernetes.NewForConfigAndClient(c.config, c.http)
		return typed
	})
	return nil
}

// Objects returns the dynamic client for a resource. The namespace is ignored for a cluster-scoped kind.
func (c *Client) Objects(r Resource, namespace string) dynamic.ResourceInterface {
	if r.Namespaced {
		return c.dynamic.Resource(r.GroupVersionResource).Namespace(namespace)
	}
	return c.dynamic.Resource(r.GroupVersionResource)
}

// Typed returns the clients of the built-in kinds.
func (c *Client) Typed() kubernetes.Interface { return c.typed() }

// RESTConfig returns a config for libraries and streams. Its WrapTransport carries the credentials,
// retries and limits: add to it with Wrap, and never replace it.
func (c *Client) RESTConfig() *rest.Config { return rest.CopyConfig(c.config) }

// HTTPClient returns a client for paths under Host. It rejects a request for any other server.
func (c *Client) HTTPClient() *http.Client { return c.http }

// Namespace returns the context's or the service account's namespace, or "".
func (c *Client) Namespace() string { return c.namespace }

// Origin returns where the client's settings came from.
func (c *Client) Origin() Origin { return c.origin }

// Host returns the server's URL, with no trailing slash.
func (c *Client) Host() string { return c.link.Server }

// UserKey returns a comparable value that two clients share only if they reach the same server as the same user.
func (c *Client) UserKey() any {
	type key struct {
		link          *link
		impersonation string
	}
	return key{link: c.link, impersonation: fmt.Sprintf("%q", c.config.Impersonate)}
}

// RequestTimeout returns the idle timeout of each request, which is also the time after which no retry starts.
func (c *Client) RequestTimeout() time.Duration { return c.timeout }

// Unreachable returns the cause if the client has tried to reach the server, never got a response, and can have changed nothing.
func (c *Client) Unreachable() error { return c.requests.Unreachable() }

// Secrets returns every token, password and key used so far, for masking.
func (c *Client) Secrets() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.secrets)
}

// addSecrets adds values to those that Secrets returns.
func (c *Client) addSecrets(secrets ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, secret := range secrets {
		if secret != "" && !slices.Contains(c.secrets, secret) {
			c.secrets = append(c.secrets, secret)
		}
	}
}

// credential returns the credential to send now, and renews it if necessary. rejected, if not nil, is one that has just got a
// 401. It also records the credential's secrets, and saves refreshed OIDC tokens if the task asks for that.
func (c *Client) credential(ctx context.Context, rejected *credential.Credential) (*credential.Credential, error) {
	if c.login == nil {
		return &credential.Credential{Token: c.identity.Token}, nil
	}
	current, err := c.login.cache.Get(ctx, c.timeout, rejected)
	if err != nil {
		return nil, err
	}
	c.addSecrets(current.Token)
	c.addSecrets(current.Secrets...)
	if c.saver != nil {
		c.saver.save(ctx, c.login.oidc.Tokens())
	}
	return current, nil
}
