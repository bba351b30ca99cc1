package helm

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kubeplay/internal/cluster"
	"kubeplay/internal/notice"
)

// access gives the SDK our client in place of a kubeconfig.
type access struct {
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
	namespace string
	// wrote is set by the first write that the server accepts.
	wrote *atomic.Bool
}

func newAccess(ctx context.Context, client *cluster.Client, namespace string) (*access, error) {
	config := client.RESTConfig()
	wrote := new(atomic.Bool)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return taskTransport{task: ctx, next: next, wrote: wrote}
	})
	uncached, err := discovery.NewDiscoveryClientForConfig(config)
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
	task  context.Context
	next  http.RoundTripper
	wrote *atomic.Bool
}

func (t taskTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// After Ctrl-C, the one write that still goes through is the one that marks the revision as failed.
	recordsRelease := request.Method == http.MethodPut && strings.Contains(request.URL.Path, "/sh.helm.release.v1.")
	if err := t.task.Err(); err != nil && !recordsRelease {
		return nil, err
	}
	response, err := t.next.RoundTrip(request.WithContext(notice.From(request.Context(), t.task)))
	if err == nil && request.Method != http.MethodGet && response.StatusCode < http.StatusMultipleChoices {
		t.wrote.Store(true)
	}
	return response, err
}
