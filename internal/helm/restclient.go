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
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/transport"
	"kubeplay/internal/predict"
)

// restClientGetter is the RESTClientGetter through which the SDK uses our cluster client in place of a kubeconfig.
type restClientGetter struct {
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.ResettableRESTMapper
	namespace string
	// crds reaches the CRDs without discovery.
	crds dynamic.ResourceInterface

	*traffic
}

// traffic is the state that a session shares with its transport.
type traffic struct {
	// wrote is set by the first write that the server accepts, or may have.
	wrote atomic.Bool
	// asked is set by the first read, and reached by the first that the server has accepted or forbidden.
	asked, reached atomic.Bool
	// previewing keeps every write but a dry run from the server.
	previewing atomic.Bool
	journal    journal
}

// newRESTClientGetter returns a getter whose requests all pass through a taskTransport for ctx.
func newRESTClientGetter(ctx context.Context, client *cluster.Client, namespace string, observe func(Object)) (*restClientGetter, error) {
	config := client.RESTConfig()
	shared := &traffic{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return taskTransport{task: ctx, client: client, next: next, traffic: shared, observe: observe}
	})
	// Discovery gets our HTTP client, since its default one gives up on a response after 32 seconds.
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	uncached, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	objects, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(uncached)
	return &restClientGetter{
		config:    config,
		discovery: newVersionOnce(cached),
		mapper:    restmapper.NewDeferredDiscoveryRESTMapper(cached),
		namespace: namespace,
		crds:      objects.Resource(crdResource.GroupVersionResource),
		traffic:   shared,
	}, nil
}

func (g *restClientGetter) ToRESTConfig() (*rest.Config, error) {
	return rest.CopyConfig(g.config), nil
}

func (g *restClientGetter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return g.discovery, nil
}

func (g *restClientGetter) ToRESTMapper() (meta.RESTMapper, error) { return g.mapper, nil }

// ToRawKubeConfigLoader returns a config that holds only the namespace, which is all that the SDK reads from it.
func (g *restClientGetter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(api.Config{}, &clientcmd.ConfigOverrides{Context: api.Context{Namespace: g.namespace}})
}

// revisionPrefix starts the name of the Secret or ConfigMap in which Helm stores a revision.
const revisionPrefix = "sh.helm.release.v1."

// taskTransport ties the SDK's requests, which mostly carry no context, to the task.
type taskTransport struct {
	*traffic

	task    context.Context
	client  *cluster.Client
	next    http.RoundTripper
	observe func(Object)
}

// RoundTrip sends a request unless the task has been cancelled. It records what a real run changes, and lets a preview change nothing.
func (t taskTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	isDryRun := request.URL.Query().Has("dryRun") && request.Method != http.MethodDelete // See enableDryRun.
	previewing := t.previewing.Load()
	if previewing && request.Method != http.MethodGet && !isDryRun {
		return predictStorageWrite(predict.Of(t.client), request)
	}
	response, err := t.send(request)
	if err != nil || previewing || isDryRun {
		return response, err
	}
	if err := t.journal.observe(request, response); err != nil {
		return nil, err
	}
	return response, nil
}

// send passes a request on. It retries a write whose response is lost, and records whether anything was written.
func (t taskTransport) send(request *http.Request) (*http.Response, error) {
	// After Ctrl-C, the one write that still goes through is the one that marks the revision as failed.
	updatesRevision := request.Method == http.MethodPut && strings.Contains(request.URL.Path, "/"+revisionPrefix)
	if err := t.task.Err(); err != nil && !updatesRevision {
		return nil, err
	}
	request = request.WithContext(cluster.SkipBrokenAPIs(notice.WithSinkOf(request.Context(), t.task)))
	if request.Method == http.MethodGet {
		return t.read(request)
	}
	t.observeSecret(request)
	if updatesRevision {
		if err := keepOwnerReferences(t.next, request); err != nil {
			return nil, err
		}
	}
	response, err := sendWrite(t.client, t.next, request)
	persisted := err == nil && response.StatusCode < http.StatusMultipleChoices && !request.URL.Query().Has("dryRun")
	if persisted || transport.IsLost(err) {
		t.wrote.Store(true)
	}
	return response, err
}

// read passes a GET on, and records whether the cluster can be reached.
func (t taskTransport) read(request *http.Request) (*http.Response, error) {
	t.asked.Store(true)
	response, err := t.next.RoundTrip(request)
	if err == nil && (response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusForbidden) {
		t.reached.Store(true)
	}
	return response, err
}

// secretPath matches the URL path of Secrets and of Routes, which may hold a private key.
var secretPath = regexp.MustCompile(`/namespaces/[^/]+/(secret|route)s(/|$)`)

// observeSecret passes the body of a write to a Secret or a Route to observe, so that its values can be masked.
// It takes the kind from the path, since a patch names none.
func (t taskTransport) observeSecret(request *http.Request) {
	match := secretPath.FindStringSubmatch(request.URL.Path)
	if match == nil || request.GetBody == nil {
		return
	}
	body, err := request.GetBody()
	if err != nil {
		return
	}
	var fields map[string]any
	if json.NewDecoder(body).Decode(&fields) != nil || fields == nil {
		return
	}
	fields["kind"] = match[1]
	t.observe(&unstructured.Unstructured{Object: fields})
}
