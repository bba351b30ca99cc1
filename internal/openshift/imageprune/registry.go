package imageprune

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/base/certpool"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
)

const (
	// maxBodyShown is how many bytes of an unexpected response an error quotes.
	maxBodyShown     = 300
	skipRegistryHint = "or set prune_registry: false to leave the registry's data"
)

var isDigest = regexp.MustCompile(`^[a-z0-9]+:[a-f0-9]{32,}$`).MatchString

// RegistryOptions say how to reach the cluster's registry.
type RegistryOptions struct {
	// URL, if nil, is the address that the cluster gives.
	URL *url.URL
	CA  []byte
	// ValidateCerts, if nil, is true with a CA, and otherwise as for the API server.
	ValidateCerts *bool
	Proxy         func(*http.Request) (*url.URL, error)
}

// ParseRegistryURL parses [SCHEME://]HOST[:PORT], where the scheme is http or https, and https by default.
func ParseRegistryURL(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || parsed.Hostname() == "" || !slices.Contains([]string{"http", "https"}, parsed.Scheme) ||
		parsed.User != nil || parsed.Path+parsed.RawQuery+parsed.Fragment != "" {
		// The value may hold a password, so it is not quoted.
		return nil, errors.New("registry_url must be a host and perhaps a port, " +
			"after https:// or http:// or nothing, such as registry.example.com:5000")
	}
	return &url.URL{Scheme: parsed.Scheme, Host: parsed.Host}, nil
}

// registryURL finds the address of the cluster's own registry, from the streams' status or else from pushed images. The token
// is sent there, so it ignores any address that a stream's owner could have chosen.
func (s *survey) registryURL() (*url.URL, error) {
	hosts := sets.New[string]()
	add := func(pullSpec string) {
		if host, _, found := strings.Cut(pullSpec, "/"); found {
			hosts.Insert(host)
		}
	}
	for _, listed := range s.streams {
		if listed.Spec.DockerImageRepository == "" {
			add(listed.Status.DockerImageRepository)
		}
	}
	if len(hosts) == 0 {
		for _, found := range s.images {
			if found.pushed() {
				add(nested.Text(found.object.Object, "dockerImageReference"))
			}
		}
	}
	if len(hosts) != 1 {
		return nil, fmt.Errorf("Cannot tell the registry's address, since the cluster names %d %v: set registry_url, %s",
			len(hosts), sets.List(hosts), skipRegistryHint)
	}
	return ParseRegistryURL(sets.List(hosts)[0])
}

// Registry is a client of the cluster's registry, which accepts the same token as the API server.
type Registry struct {
	url     string
	http    *http.Client
	cluster *cluster.Client
}

// openRegistry returns a client of the registry, after checking that it is healthy and accepts the task's token.
func (p *Plan) openRegistry(ctx context.Context, client *cluster.Client, o RegistryOptions) (*Registry, error) {
	token, err := client.Token(ctx)
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, errors.New("The registry takes only a token, and the task has none: log in with one, " + skipRegistryHint)
	}
	if o.URL == nil {
		o.URL, err = p.survey.registryURL()
		if err != nil {
			return nil, err
		}
	}
	tlsConfig, err := o.tlsConfig(client)
	if err != nil {
		return nil, err
	}
	r := &Registry{url: o.URL.String(), cluster: client, http: &http.Client{
		Transport: &http.Transport{TLSClientConfig: tlsConfig, Proxy: o.Proxy},
		Timeout:   client.RequestTimeout(),
		// Redirects are not followed, so that the token goes nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	err = r.send(ctx, http.MethodGet, "/healthz", "", http.StatusOK)
	if err == nil {
		err = r.send(ctx, http.MethodGet, "/v2/", token, http.StatusOK)
	}
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("Cannot use the registry: %w. Check registry_url and registry_ca_cert, %s", err, skipRegistryHint)
	}
	return r, nil
}

// tlsConfig returns the TLS settings for the registry. With no CA of its own, it trusts the system's and the API server's.
func (o RegistryOptions) tlsConfig(client *cluster.Client) (*tls.Config, error) {
	api := client.RESTConfig()
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.CA == nil {
		config.RootCAs = certpool.SystemAnd(api.CAData)
		config.InsecureSkipVerify = api.Insecure
	} else {
		roots, ok := certpool.FromPEM(o.CA)
		if !ok {
			return nil, errors.New("registry_ca_cert holds no PEM certificate")
		}
		config.RootCAs = roots
	}
	if o.ValidateCerts != nil {
		config.InsecureSkipVerify = !*o.ValidateCerts
	}
	return config, nil
}

// Close closes the idle connections.
func (r *Registry) Close() { r.http.CloseIdleConnections() }

// Delete removes paths until one fails, and returns how many it removed. A path that is already gone counts as removed.
func (r *Registry) Delete(ctx context.Context, paths []string) (done int, err error) {
	for _, path := range paths {
		token, err := r.cluster.Token(ctx)
		if err == nil {
			err = r.send(ctx, http.MethodDelete, path, token, http.StatusAccepted, http.StatusNoContent, http.StatusNotFound)
		}
		if err != nil {
			return done, fmt.Errorf("Delete URL %s%s: %w. The registry had deleted %d of %d items, and no Image was deleted.",
				r.url, path, err, done, len(paths))
		}
		done++
	}
	return done, nil
}

// send makes one request, with the token if there is one. It fails unless the response has one of the expected statuses.
func (r *Registry) send(ctx context.Context, method, path, token string, expected ...int) error {
	request, err := http.NewRequestWithContext(ctx, method, r.url+path, nil)
	if err != nil {
		return err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := r.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxBodyShown))
	if !slices.Contains(expected, response.StatusCode) {
		return fmt.Errorf("%s returned %s %q", request.URL.Host, response.Status, strings.TrimSpace(string(body)))
	}
	return nil
}
