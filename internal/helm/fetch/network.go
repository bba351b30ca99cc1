// Package fetch gives Helm's SDK downloads that end with their task, and have limits on time and size.
package fetch

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2/registry/remote/retry"

	"kubeplay/internal/helm/private"
)

// Network creates the HTTP and registry clients of one task. It holds the task's context because the SDK's calls take none.
type Network struct {
	Settings            *cli.EnvSettings
	Insecure, PlainHTTP bool

	ctx     context.Context
	timeout time.Duration

	mu       sync.Mutex
	failures []error
}

// New returns a Network on which each download may take timeout.
func New(ctx context.Context, timeout time.Duration) *Network {
	return &Network{Settings: cli.New(), ctx: ctx, timeout: timeout}
}

// Failures returns the errors of its getters so far.
func (n *Network) Failures() []error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.failures)
}

// Getters returns Helm's getters and those of its plugins, each with the Network's limits.
func (n *Network) Getters() getter.Providers {
	providers := getter.All(n.Settings, getter.WithTimeout(n.timeout+time.Second))
	for i, provider := range providers {
		providers[i].New = func(options ...getter.Option) (getter.Getter, error) {
			inner, err := provider.New(options...)
			return limitedGetter{inner: inner, options: options, overHTTP: provider.Provides("https"), network: n}, err
		}
	}
	return providers
}

// limitedGetter wraps one of the SDK's getters.
type limitedGetter struct {
	inner getter.Getter
	// options are those that inner was created with.
	options []getter.Option
	// overHTTP is false for an OCI or plugin getter, which takes no transport.
	overHTTP bool
	network  *Network
}

// Get downloads a file within the Network's timeout, and over HTTP within maxSize. It records a failure for Failures.
func (g limitedGetter) Get(address string, options ...getter.Option) (*bytes.Buffer, error) {
	n := g.network
	if n.Insecure {
		options = append(options, getter.WithInsecureSkipVerifyTLS(true))
	}
	ctx, cancel := context.WithTimeoutCause(n.ctx, n.timeout, fmt.Errorf("the download of %s timed out after %s", address, n.timeout))
	defer cancel()
	data, err := WithContext(ctx, func() (*bytes.Buffer, error) {
		if !g.overHTTP {
			return g.inner.Get(address, options...)
		}
		caFile, certFile, keyFile, insecure := private.GetterTLS(slices.Concat(g.options, options))
		transport, err := TLSOptions{CAFile: caFile, CertFile: certFile, KeyFile: keyFile, Insecure: insecure}.transport()
		if err != nil {
			return nil, err
		}
		defer transport.CloseIdleConnections()
		return g.inner.Get(address, append(options, getter.WithTransport(asTransport(limitedTransport{ctx, transport})))...)
	})
	if err != nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.failures = append(n.failures, err)
	}
	return data, err
}

// Registry returns a client with the logins of Helm's registry config, and the function that closes its connections.
func (n *Network) Registry() (*registry.Client, func(), error) {
	transport, err := TLSOptions{Insecure: n.Insecure}.transport()
	if err != nil {
		return nil, nil, err
	}
	options := []registry.ClientOption{
		registry.ClientOptEnableCache(true),
		registry.ClientOptCredentialsFile(n.Settings.RegistryConfig),
		registry.ClientOptHTTPClient(&http.Client{Transport: limitedTransport{n.ctx, retry.NewTransport(transport)}, Timeout: n.timeout}),
	}
	if n.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the registry logins in %s: %w", n.Settings.RegistryConfig, err)
	}
	return client, transport.CloseIdleConnections, nil
}

// WithContext runs a call that takes no context, and returns early if ctx ends. The call then goes on in the background
// until its own timeout. A panic in it becomes an error.
func WithContext[T any](ctx context.Context, call func() (T, error)) (T, error) {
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
