package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"kubeplay/internal/base/flight"
	"kubeplay/internal/cluster/transport"
)

const (
	corePath   = "/api/v1"
	groupsPath = "/apis"
)

// discoveryDocument is a response of the discovery API: the resources of one group and version, or the list of groups.
type discoveryDocument struct {
	Kind      string               `json:"kind"`
	Resources []metav1.APIResource `json:"resources"`
	Groups    []metav1.APIGroup    `json:"groups"`
}

// documentCache holds discovery documents by path.
type documentCache struct{ byPath sync.Map }

// get returns the cached document, or nil.
func (d *documentCache) get(path string) *discoveryDocument {
	value, _ := d.byPath.Load(path)
	found, _ := value.(*discoveryDocument)
	return found
}

// catalog holds one task's discovery state. Custom groups are cached only here and not on the link, because a CRD may change
// between tasks.
type catalog struct {
	custom  documentCache
	flights flight.Group[*discoveryDocument]
}

// IsBuiltIn reports whether Kubernetes itself serves the API group.
func IsBuiltIn(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
}

// groupDiscovery matches the discovery path of one group and version, and captures the group.
var groupDiscovery = regexp.MustCompile(`/apis/([^/]+)/[^/]+$`)

// SkipBrokenAPIs returns a context in which the discovery of a custom group gets only one retry after a 5xx. It is for a
// discovery of all groups, which must not wait for an aggregated API that is down.
func SkipBrokenAPIs(ctx context.Context) context.Context {
	return transport.FailFast(ctx, func(path string) bool {
		group := groupDiscovery.FindStringSubmatch(path)
		return group != nil && !IsBuiltIn(group[1])
	})
}

func discoveryPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "/api/" + gv.Version
	}
	return "/apis/" + gv.String()
}

// discoverResources is discover for the resources of a group and version. Built-in groups are cached for all tasks, and others
// for this one.
func (c *Client) discoverResources(ctx context.Context, gv schema.GroupVersion, refresh bool) (*discoveryDocument, bool, error) {
	cache := &c.kinds.custom
	if IsBuiltIn(gv.Group) {
		cache = &c.link.builtIn
	}
	return c.discover(ctx, cache, discoveryPath(gv), refresh)
}

// discover returns the discovery document at path, from the cache unless it is missing there or refresh is set. It also
// reports whether the document was just fetched. Concurrent callers share one request.
func (c *Client) discover(ctx context.Context, cache *documentCache, path string, refresh bool) (*discoveryDocument, bool, error) {
	if cached := cache.get(path); cached != nil && !refresh {
		return cached, false, nil
	}
	fetched, err := c.kinds.flights.Do(ctx, path, func(ctx context.Context) (*discoveryDocument, error) {
		if cached := cache.get(path); cached != nil && !refresh {
			return cached, nil
		}
		fetched, err := c.fetchDocument(ctx, path)
		if err == nil {
			cache.byPath.Store(path, fetched)
		}
		return fetched, err
	})
	return fetched, true, err
}

// fetchDocument gets a discovery document from the server. A group or version that is not served gives an empty document.
// It returns an error if the server does not respond as a Kubernetes API server does.
func (c *Client) fetchDocument(ctx context.Context, path string) (*discoveryDocument, error) {
	client, err := rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(c.config), c.http)
	if err != nil {
		return nil, err
	}
	result := client.Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx)
	err = result.Error()
	if apierrors.IsNotFound(err) {
		if path == corePath || path == groupsPath {
			return nil, fmt.Errorf("%s is not a Kubernetes API server: it has no %s", c.link.Name(), path)
		}
		// A wrong address returns 404 for everything. Check the core group, so that this is not mistaken for a missing kind.
		_, _, err := c.discover(ctx, &c.link.builtIn, corePath, false)
		return &discoveryDocument{}, err
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot discover the kinds under %s: %w", path, err)
	}
	body, _ := result.Raw()
	var fetched discoveryDocument
	err = json.Unmarshal(body, &fetched)
	isDiscovery := fetched.Resources != nil || fetched.Groups != nil || strings.HasPrefix(fetched.Kind, "API")
	if err != nil || !isDiscovery {
		return nil, fmt.Errorf("%s did not respond to %s as a Kubernetes API server does: check the address", c.link.Name(), path)
	}
	return &fetched, nil
}

// kindMatchers are the ways in which a name can match a resource, in order of preference.
var kindMatchers = []func(r *metav1.APIResource, name string) bool{
	// OpenShift gives the kind Template also to processedtemplates, which stores nothing and is listed first.
	func(r *metav1.APIResource, name string) bool {
		return strings.EqualFold(r.Kind, name) && slices.Contains(r.Verbs, "get")
	},
	func(r *metav1.APIResource, name string) bool { return r.Kind == name },
	func(r *metav1.APIResource, name string) bool {
		return strings.EqualFold(r.Name, name) || strings.EqualFold(r.SingularName, name) || strings.EqualFold(r.Kind, name)
	},
	func(r *metav1.APIResource, name string) bool {
		return slices.Contains(r.ShortNames, strings.ToLower(name))
	},
}

// find returns the resource that has this kind, plural, singular or short name. It never returns a subresource.
func (d *discoveryDocument) find(gv schema.GroupVersion, name string) (Resource, bool) {
	for _, matches := range kindMatchers {
		for i := range d.Resources {
			if r := &d.Resources[i]; !strings.Contains(r.Name, "/") && matches(r, name) {
				return Resource{
					GroupVersionResource: gv.WithResource(r.Name),
					Kind:                 r.Kind,
					Namespaced:           r.Namespaced,
					Verbs:                slices.Clone(r.Verbs),
					Subresources:         d.subresources(r.Name),
				}, true
			}
		}
	}
	return Resource{}, false
}

// subresources returns the names of a resource's subresources, such as "status" and "scale".
func (d *discoveryDocument) subresources(parent string) []string {
	var found []string
	for i := range d.Resources {
		if resource, sub, ok := strings.Cut(d.Resources[i].Name, "/"); ok && resource == parent {
			found = append(found, sub)
		}
	}
	return found
}
