package cluster

import (
	"context"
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
	link      *link
	identity  identity
	login     *login
	saver     *tokenSaver
	namespace string
	origin    Origin
	timeout   time.Duration

	config  *rest.Config
	http    *http.Client
	dynamic *dynamic.DynamicClient
	typed   func() *kubernetes.Clientset
	kinds   catalog

	mu      sync.Mutex
	secrets []string
}

func (c *Client) configure(as rest.ImpersonationConfig) error {
	requests := &transport.Client{
		Link: c.link.Link, Timeout: c.timeout, Credential: c.credential, Renewable: c.login != nil,
		Username: c.identity.Username, Password: c.identity.Password, OnUnauthorized: c.adviseOnUnauthorized,
	}
	c.config = &rest.Config{
		Host:        c.link.Server,
		UserAgent:   "kubeplay",
		Impersonate: as,
		QPS:         -1,
		// JSON, so that the transport can read and explain a failure.
		ContentConfig:  rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
		WarningHandler: rest.NoWarnings{},
		WrapTransport:  requests.Wrap,
		// Only streams dial with the rest: every other request takes the link's connections.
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
		// This fails only for a config that the dynamic client would have refused.
		typed, _ := kubernetes.NewForConfigAndClient(c.config, c.http)
		return typed
	})
	return nil
}

// Objects returns the objects of a resource. The namespace is ignored for a cluster-scoped kind.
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

// HTTPClient returns a client for paths under Host. It refuses any other server.
func (c *Client) HTTPClient() *http.Client { return c.http }

// Namespace returns the context's or the service account's namespace, or "".
func (c *Client) Namespace() string { return c.namespace }

// Origin returns where the client's settings came from.
func (c *Client) Origin() Origin { return c.origin }

// Host returns the server's URL, with no trailing slash.
func (c *Client) Host() string { return c.link.Server }

// RequestTimeout returns how long a request may meet silence, or be tried again.
func (c *Client) RequestTimeout() time.Duration { return c.timeout }

// Secrets returns every token, password and key used so far, for masking.
func (c *Client) Secrets() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.secrets)
}

func (c *Client) keepSecrets(secrets ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, secret := range secrets {
		if secret != "" && !slices.Contains(c.secrets, secret) {
			c.secrets = append(c.secrets, secret)
		}
	}
}

// credential returns what to send now. Rejected, if not nil, is one that the server has just refused.
func (c *Client) credential(ctx context.Context, rejected *credential.Credential) (*credential.Credential, error) {
	if c.login == nil {
		return &credential.Credential{Token: c.identity.Token}, nil
	}
	current, err := c.login.cache.Get(ctx, c.timeout, rejected)
	if err != nil {
		return nil, err
	}
	c.keepSecrets(current.Token)
	c.keepSecrets(current.Secrets...)
	if c.saver != nil {
		c.saver.save(ctx, c.login.oidc.Tokens())
	}
	return current, nil
}
