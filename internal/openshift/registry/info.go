// Package registry finds OpenShift's integrated image registry, and checks that it is reachable.
package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/certpool"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// Hosts are the registry's names inside the cluster and outside. Either may be empty.
type Hosts struct{ Internal, Public string }

// Find reads the registry's hosts from the status of an ImageStream. It tries the namespace openshift, which any user may list,
// then the client's namespace, then all namespaces.
func Find(ctx context.Context, client *cluster.Client) (Hosts, error) {
	resource, err := client.Resolve(ctx, "image.openshift.io/v1", "ImageStream")
	if err != nil {
		return Hosts{}, err
	}
	var listErr error
	message := "No Image Streams could be located to retrieve registry info."
	for _, namespace := range slices.Compact([]string{"openshift", client.Namespace(), ""}) {
		streams, err := query.List(ctx, client, query.Selection{Resource: resource, Namespace: namespace})
		listErr = err
		if err != nil && !apierrors.IsForbidden(err) {
			return Hosts{}, err
		}
		for _, stream := range streams {
			hosts := Hosts{Internal: hostIn(stream, "dockerImageRepository"), Public: hostIn(stream, "publicDockerImageRepository")}
			if hosts != (Hosts{}) {
				return hosts, nil
			}
			message = "The integrated registry has not been configured"
		}
	}
	if listErr != nil {
		return Hosts{}, fmt.Errorf("No image stream that this user may list names the integrated registry: %w", listErr)
	}
	return Hosts{}, notice.WithHint(errors.New(message), "The registry's name is read from the status of an image stream.")
}

// hostIn returns the host of the repository in a field of the stream's status.
func hostIn(stream *unstructured.Unstructured, field string) string {
	repository := nested.Text(stream.Object, "status", field)
	host, _, _ := strings.Cut(repository, "/")
	return host
}

// Ping checks that a registry serves /v2/ at host. It sends no credentials, so a 401 counts as success. It uses the client's
// proxy and request timeout, and trusts the client's CA as well as the system's.
func Ping(ctx context.Context, client *cluster.Client, host string) error {
	config := client.RESTConfig()
	roots := certpool.SystemAnd(config.CAData)
	transport := &http.Transport{
		Proxy:             config.Proxy,
		TLSClientConfig:   &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots, InsecureSkipVerify: config.Insecure},
		DisableKeepAlives: true,
	}
	timeout := client.RequestTimeout()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no response within %s (request_timeout)", timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, (&url.URL{Scheme: "https", Host: host, Path: "/v2/"}).String(), nil)
	if err != nil {
		return err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusUnauthorized {
		return errors.New("it returned " + response.Status)
	}
	if response.Header.Get("Docker-Distribution-Api-Version") == "" {
		return errors.New("the server there is not a registry")
	}
	return nil
}
