package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/backoff"
)

// Resource is a kind as the server offers it.
type Resource struct {
	schema.GroupVersionResource
	Kind                string
	Namespaced          bool
	Verbs, Subresources []string
}

// APIVersion returns the resource's apiVersion, such as v1 or apps/v1.
func (r Resource) APIVersion() string { return r.GroupVersion().String() }

// apiVersionForm matches "group/version" or "version". It ensures that the user's text adds at most two plain segments to a
// URL's path.
var apiVersionForm = regexp.MustCompile(`^(?:([A-Za-z0-9][\w.-]*)?/)?([A-Za-z0-9][\w.-]*)$`)

// Resolve finds a kind by its name, in any case, or by its plural or short name.
// A version with no group means the core group, and then any group at that version.
func (c *Client) Resolve(ctx context.Context, apiVersion, kind string) (Resource, error) {
	apiVersion = cmp.Or(apiVersion, "v1")
	if kind == "" {
		return Resource{}, errors.New("no kind was given: set `kind`")
	}
	parts := apiVersionForm.FindStringSubmatch(apiVersion)
	if parts == nil {
		return Resource{}, fmt.Errorf("%q is not an API version, such as v1 or apps/v1", apiVersion)
	}
	gv := schema.GroupVersion{Group: parts[1], Version: parts[2]}
	lookUp := c.findInGroup
	if gv.Group == "" {
		lookUp = c.findInAnyGroup
	}
	resource, found, err := lookUp(ctx, gv, kind)
	switch {
	case err != nil:
	case found:
		c.link.resolved.Store(kindName{apiVersion, kind}, resource)
	default:
		c.link.resolved.Delete(kindName{apiVersion, kind})
		err = &UnknownKindError{APIVersion: apiVersion, Kind: kind}
	}
	return resource, err
}

// findInGroup looks for a kind in one group and version. If the cached discovery lacks the kind, it asks the server again.
func (c *Client) findInGroup(ctx context.Context, gv schema.GroupVersion, kind string) (Resource, bool, error) {
	served, fresh, err := c.discoverResources(ctx, gv, false)
	if err != nil {
		return Resource{}, false, err
	}
	if resource, found := served.find(gv, kind); found || fresh {
		return resource, found, nil
	}
	served, _, err = c.discoverResources(ctx, gv, true)
	if err != nil {
		return Resource{}, false, err
	}
	resource, found := served.find(gv, kind)
	return resource, found, nil
}

// ResolveGroupKind finds a kind under the first of its group's versions that serves it now.
func (c *Client) ResolveGroupKind(ctx context.Context, kind schema.GroupKind) (Resource, error) {
	return c.findInAnyVersion(ctx, kind, func(r Resource) bool { return r.Kind == kind.Kind })
}

// ResolveAsKubectl finds a kind that is spelled as on kubectl's command line: deploy, or rollouts.argoproj.io.
func (c *Client) ResolveAsKubectl(ctx context.Context, spelled string) (Resource, error) {
	kind := schema.ParseGroupKind(spelled)
	if kind.Group == "" {
		resource, err := c.Resolve(ctx, "v1", kind.Kind)
		if IsUnknownKind(err) {
			err = fmt.Errorf("the cluster has no kind %s at v1: check the spelling, or add its API group, as in rollout.argoproj.io",
				spelled)
		}
		return resource, err
	}
	return c.findInAnyVersion(ctx, kind, func(Resource) bool { return true })
}

// findInAnyVersion looks for a kind in each version of its group, in the server's order, and returns the first match that
// accept allows. The discovery of a custom group is always fetched again.
func (c *Client) findInAnyVersion(ctx context.Context, kind schema.GroupKind, accept func(Resource) bool) (Resource, error) {
	versions := []metav1.GroupVersionForDiscovery{{Version: "v1"}}
	if kind.Group != "" {
		all, _, err := c.discover(ctx, &c.kinds.custom, groupsPath, true)
		if err != nil {
			return Resource{}, err
		}
		versions = nil
		if i := slices.IndexFunc(all.Groups, func(group metav1.APIGroup) bool { return group.Name == kind.Group }); i >= 0 {
			versions = all.Groups[i].Versions
		}
	}
	for _, version := range versions {
		gv := schema.GroupVersion{Group: kind.Group, Version: version.Version}
		served, _, err := c.discoverResources(ctx, gv, !IsBuiltIn(kind.Group))
		if err != nil {
			return Resource{}, err
		}
		if resource, found := served.find(gv, kind.Kind); found && accept(resource) {
			return resource, nil
		}
	}
	return Resource{}, &UnknownKindError{APIVersion: kind.Group + "/*", Kind: kind.Kind}
}

// AwaitKind is Resolve for a kind whose CRD was just written: it asks again until the request timeout.
func (c *Client) AwaitKind(ctx context.Context, apiVersion, kind string) (resource Resource, err error) {
	deadline := time.Now().Add(c.timeout)
	delays := backoff.Exponential(10*time.Millisecond, 250*time.Millisecond)
	cancelled := delays.Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		resource, err = c.Resolve(ctx, apiVersion, kind)
		return !IsUnknownKind(err) || time.Now().After(deadline), nil
	})
	return resource, cmp.Or(cancelled, err)
}
