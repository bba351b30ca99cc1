// Package registry finds OpenShift's integrated registry, and tries whether it answers.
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

// Find reads the names from an image stream's status. It looks first where any user may.
func Find(ctx context.Context, client *cluster.Client) (Hosts, error) {
	resource, err := client.Resolve(ctx, "image.openshift.io/v1", "ImageStream")
	if err != nil {
		return Hosts{}, err
	}
	var refusal error
	absence := "No Image Streams could be located to retrieve registry info."
	for _, namespace := range slices.Compact([]string{"openshift", client.Namespace(), ""}) {
		streams, err := query.List(ctx, client, query.Selection{Resource: resource, Namespace: namespace})
		refusal = err
		if err != nil && !apierrors.IsForbidden(err) {
			return Hosts{}, err
		}
		for _, stream := range streams {
			if hosts := (Hosts{hostIn(stream, "dockerImageRepository"), hostIn(stream, "publicDockerImageRepository")}); hosts != (Hosts{}) {
				return hosts, nil
			}
			absence = "The integrated registry has not been configured"
		}
	}
	if refusal != nil {
		return Hosts{}, fmt.Errorf("No image stream that this user may list names the integrated registry: %w", refusal)
	}
	return Hosts{}, notice.WithHint(errors.New(absence), "The registry's name is read from the status of an image stream.")
}

func hostIn(stream *unstructured.Unstructured, field string) string {
	repository := nested.Text(stream.Object, "status", field)
	host, _, _ := strings.Cut(repository, "/")
	return host
}

// Ping asks for the root of the registry's API, with no credentials: a demand for them is an answer too.
// It takes the client's proxy and time limit, and trusts its CA beside the system's.
func Ping(ctx context.Context, client *cluster.Client, host string) error {
	config := client.RESTConfig()
	roots := certpool.SystemAnd(config.CAData)
	transport := &http.Transport{
		Proxy:             config.Proxy,
		TLSClientConfig:   &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots, InsecureSkipVerify: config.Insecure},
		DisableKeepAlives: true,
	}
	ctx, cancel := context.WithTimeoutCause(ctx, client.RequestTimeout(), fmt.Errorf("no answer within %s (request_timeout)", client.RequestTimeout()))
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
		return errors.New("it answered " + response.Status)
	}
	if response.Header.Get("Docker-Distribution-Api-Version") == "" {
		return errors.New("what answers there is not a registry")
	}
	return nil
}
