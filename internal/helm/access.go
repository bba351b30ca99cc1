package helm

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/transport"
)

// access gives the SDK our client in place of a kubeconfig.
type access struct {
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.ResettableRESTMapper
	namespace string
	// wrote is set by the first write that the server accepts, or may have.
	wrote *atomic.Bool
}

func newAccess(ctx context.Context, client *cluster.Client, namespace string, sending func(Object)) (*access, error) {
	config := client.RESTConfig()
	wrote := new(atomic.Bool)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return taskTransport{task: ctx, client: client, next: next, wrote: wrote, sending: sending}
	})
	// With a client of its own making, discovery would cut an answer that takes over 32 seconds.
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	uncached, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(uncached)
	return &access{config: config, discovery: cached, mapper: restmapper.NewDeferredDiscoveryRESTMapper(cached), namespace: namespace, wrote: wrote}, nil
}

func (a *access) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(a.config), nil }

func (a *access) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return a.discovery, nil
}

func (a *access) ToRESTMapper() (meta.RESTMapper, error) { return a.mapper, nil }

// ToRawKubeConfigLoader is asked only for the namespace.
func (a *access) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(api.Config{}, &clientcmd.ConfigOverrides{Context: api.Context{Namespace: a.namespace}})
}

// taskTransport ties the SDK's requests, which mostly carry no context, to the task.
type taskTransport struct {
	task    context.Context
	client  *cluster.Client
	next    http.RoundTripper
	wrote   *atomic.Bool
	sending func(Object)
}

func (t taskTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// After Ctrl-C, the one write that still goes through is the one that marks the revision as failed.
	recordsRelease := request.Method == http.MethodPut && strings.Contains(request.URL.Path, "/sh.helm.release.v1.")
	if err := t.task.Err(); err != nil && !recordsRelease {
		return nil, err
	}
	request = request.WithContext(cluster.SkipBrokenAPIs(notice.From(request.Context(), t.task)))
	if request.Method == http.MethodGet {
		return t.next.RoundTrip(request)
	}
	t.announce(request)
	if recordsRelease {
		if err := keepOwners(t.next, request); err != nil {
			return nil, err
		}
	}
	response, err := sendAsEdit(t.client, t.next, request)
	if transport.IsLost(err) || err == nil && response.StatusCode < http.StatusMultipleChoices && !request.URL.Query().Has("dryRun") {
		t.wrote.Store(true)
	}
	return response, err
}

var holdsSecrets = regexp.MustCompile(`/namespaces/[^/]+/(secret|route)s(/|$)`)

// announce takes the kind from the path, since a patch names none.
func (t taskTransport) announce(request *http.Request) {
	path := holdsSecrets.FindStringSubmatch(request.URL.Path)
	if path == nil || request.GetBody == nil {
		return
	}
	var fields map[string]any
	if body, err := request.GetBody(); err == nil && json.NewDecoder(body).Decode(&fields) == nil && fields != nil {
		fields["kind"] = path[1]
		t.sending(&unstructured.Unstructured{Object: fields})
	}
}
