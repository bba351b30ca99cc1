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
	maxAnswerShown = 300
	orAPIOnly      = "or set prune_registry: false to leave the registry's data"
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

// ParseRegistryURL reads HOST[:PORT], which means HTTPS, or a URL with no more than that.
func ParseRegistryURL(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || parsed.Hostname() == "" || !slices.Contains([]string{"http", "https"}, parsed.Scheme) ||
		parsed.User != nil || parsed.Path+parsed.RawQuery+parsed.Fragment != "" {
		// The value may hold a password, so it is not quoted.
		return nil, errors.New("registry_url must be a host and perhaps a port, after https:// or http:// or nothing, such as registry.example.com:5000")
	}
	return &url.URL{Scheme: parsed.Scheme, Host: parsed.Host}, nil
}

// registryURL finds the cluster's own registry. The token goes there, so no address counts that a stream's owner chose.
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
		return nil, fmt.Errorf("Cannot tell the registry's address, since the cluster names %d %v: set registry_url, %s", len(hosts), sets.List(hosts), orAPIOnly)
	}
	return ParseRegistryURL(sets.List(hosts)[0])
}

// Registry is the cluster's registry, which takes the same token as its API server.
type Registry struct {
	url     string
	http    *http.Client
	cluster *cluster.Client
}

// openRegistry makes sure that the registry answers, and takes the token.
func (p *Plan) openRegistry(ctx context.Context, client *cluster.Client, o RegistryOptions) (*Registry, error) {
	token, err := client.Token(ctx)
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, errors.New("The registry takes only a token, and the task has none: log in with one, " + orAPIOnly)
	}
	if o.URL == nil {
		o.URL, err = p.survey.registryURL()
		if err != nil {
			return nil, err
		}
	}
	trust, err := o.trust(client)
	if err != nil {
		return nil, err
	}
	r := &Registry{url: o.URL.String(), cluster: client, http: &http.Client{
		Transport: &http.Transport{TLSClientConfig: trust, Proxy: o.Proxy},
		Timeout:   client.RequestTimeout(),
		// The token goes nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	err = r.send(ctx, http.MethodGet, "/healthz", "", http.StatusOK)
	if err == nil {
		err = r.send(ctx, http.MethodGet, "/v2/", token, http.StatusOK)
	}
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("Cannot use the registry: %w. Check registry_url and registry_ca_cert, %s", err, orAPIOnly)
	}
	return r, nil
}

func (o RegistryOptions) trust(client *cluster.Client) (*tls.Config, error) {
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

// Close ends the connections.
func (r *Registry) Close() { r.http.CloseIdleConnections() }

// Delete removes paths until one fails, and returns how many it removed. One that is gone already counts.
func (r *Registry) Delete(ctx context.Context, paths []string) (done int, err error) {
	for _, path := range paths {
		token, err := r.cluster.Token(ctx)
		if err == nil {
			err = r.send(ctx, http.MethodDelete, path, token, http.StatusAccepted, http.StatusNoContent, http.StatusNotFound)
		}
		if err != nil {
			return done, fmt.Errorf("Delete URL %s%s: %w. The registry had deleted %d of %d items, and no Image was deleted.", r.url, path, err, done, len(paths))
		}
		done++
	}
	return done, nil
}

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
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerShown))
	if !slices.Contains(expected, response.StatusCode) {
		return fmt.Errorf("%s answered %s %q", request.URL.Host, response.Status, strings.TrimSpace(string(answer)))
	}
	return nil
}
