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

// document is a discovery answer: the resources of one group and version, or the list of groups.
type document struct {
	Kind      string               `json:"kind"`
	Resources []metav1.APIResource `json:"resources"`
	Groups    []metav1.APIGroup    `json:"groups"`
}

// documents holds discovery answers by path.
type documents struct{ byPath sync.Map }

func (d *documents) get(path string) *document {
	value, _ := d.byPath.Load(path)
	found, _ := value.(*document)
	return found
}

// catalog is one task's discovery. Custom groups are kept only here, since a CRD may change between tasks.
type catalog struct {
	custom  documents
	flights flight.Group[*document]
}

// IsBuiltIn reports whether Kubernetes itself serves the API group.
func IsBuiltIn(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
}

// groupDiscovery matches the list of one group's kinds.
var groupDiscovery = regexp.MustCompile(`/apis/([^/]+)/[^/]+$`)

// SkipBrokenAPIs is for a discovery of every group, which must not wait for an aggregated API that is down.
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

// served returns a group and version's resources, and whether the server was asked just now.
func (c *Client) served(ctx context.Context, gv schema.GroupVersion, refresh bool) (*document, bool, error) {
	store := &c.kinds.custom
	if IsBuiltIn(gv.Group) {
		store = &c.link.builtIn
	}
	return c.document(ctx, store, discoveryPath(gv), refresh)
}

func (c *Client) document(ctx context.Context, store *documents, path string, refresh bool) (*document, bool, error) {
	if kept := store.get(path); kept != nil && !refresh {
		return kept, false, nil
	}
	fetched, err := c.kinds.flights.Do(ctx, path, func(ctx context.Context) (*document, error) {
		if kept := store.get(path); kept != nil && !refresh {
			return kept, nil
		}
		fetched, err := c.fetchDocument(ctx, path)
		if err == nil {
			store.byPath.Store(path, fetched)
		}
		return fetched, err
	})
	return fetched, true, err
}

func (c *Client) fetchDocument(ctx context.Context, path string) (*document, error) {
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
		// A wrong address says 404 to everything, which must not pass for a kind that is gone.
		_, _, err := c.document(ctx, &c.link.builtIn, corePath, false)
		return &document{}, err
	}
	if failure := (*url.Error)(nil); errors.As(err, &failure) {
		return nil, failure.Err
	} else if err != nil {
		return nil, fmt.Errorf("cannot discover the kinds under %s: %w", path, err)
	}
	body, _ := result.Raw()
	var fetched document
	if json.Unmarshal(body, &fetched) != nil || (fetched.Resources == nil && fetched.Groups == nil && !strings.HasPrefix(fetched.Kind, "API")) {
		return nil, fmt.Errorf("%s did not answer %s as a Kubernetes API server does: check the address", c.link.Name(), path)
	}
	return &fetched, nil
}

// spellings are the ways to name a kind, the most exact first.
var spellings = []func(r *metav1.APIResource, name string) bool{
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

func (d *document) find(gv schema.GroupVersion, name string) (Resource, bool) {
	for _, matches := range spellings {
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

func (d *document) subresources(parent string) []string {
	var found []string
	for i := range d.Resources {
		if resource, sub, ok := strings.Cut(d.Resources[i].Name, "/"); ok && resource == parent {
			found = append(found, sub)
		}
	}
	return found
}
