package charts

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"sync"
	"time"

	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2/registry/remote/retry"
)

const defaultTimeout = 2 * time.Minute

// network makes one task's clients. It holds the task's context because the SDK's calls take none.
type network struct {
	ctx                 context.Context
	settings            *cli.EnvSettings
	timeout             time.Duration
	insecure, plainHTTP bool

	mu       sync.Mutex
	failures []error
}

func (s Source) network(ctx context.Context) *network {
	return &network{
		ctx: ctx, settings: cli.New(), timeout: cmp.Or(max(s.Timeout, 0), defaultTimeout),
		insecure: s.InsecureSkipTLSVerify, plainHTTP: s.PlainHTTP,
	}
}

// getters are Helm's own and those of its plugins.
func (n *network) getters() getter.Providers {
	providers := getter.All(n.settings, getter.WithTimeout(n.timeout+time.Second))
	for i, provider := range providers {
		providers[i].New = func(options ...getter.Option) (getter.Getter, error) {
			inner, err := provider.New(options...)
			return limitedGetter{inner, n}, err
		}
	}
	return providers
}

type limitedGetter struct {
	inner   getter.Getter
	network *network
}

func (g limitedGetter) Get(address string, options ...getter.Option) (*bytes.Buffer, error) {
	n := g.network
	if n.insecure {
		options = append(options, getter.WithInsecureSkipVerifyTLS(true))
	}
	ctx, cancel := context.WithTimeoutCause(n.ctx, n.timeout, fmt.Errorf("the download of %s timed out after %s", address, n.timeout))
	defer cancel()
	data, err := untilDone(ctx, func() (*bytes.Buffer, error) { return g.inner.Get(address, options...) })
	if err != nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.failures = append(n.failures, err)
	}
	return data, err
}

// registry returns a client with the logins of Helm's registry config, and the function that closes its connections.
func (n *network) registry() (*registry.Client, func(), error) {
	transport := &http.Transport{
		Proxy:           http.ProxyFromEnvironment,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: n.insecure}, //nolint:gosec // The task asks for it.
	}
	options := []registry.ClientOption{
		registry.ClientOptEnableCache(true),
		registry.ClientOptCredentialsFile(n.settings.RegistryConfig),
		registry.ClientOptHTTPClient(&http.Client{Transport: boundTransport{n.ctx, retry.NewTransport(transport)}, Timeout: n.timeout}),
	}
	if n.plainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the registry logins in %s: %w", n.settings.RegistryConfig, err)
	}
	return client, transport.CloseIdleConnections, nil
}

// boundTransport ends its requests with a context.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t boundTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	context.AfterFunc(t.ctx, cancel)
	return t.next.RoundTrip(request.WithContext(ctx))
}

// untilDone stops waiting for a call that takes no context. The call is left to its own time limit.
func untilDone[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	var none T
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	finished := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				finished <- outcome{err: fmt.Errorf("Helm failed: %v", cause)}
			}
		}()
		value, err := call()
		finished <- outcome{value, err}
	}()
	select {
	case result := <-finished:
		return result.value, result.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
