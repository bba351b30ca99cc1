package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"kubeplay/internal/base/parallel"
)

// UnknownKindError reports that the server was reached, and does not serve the kind.
type UnknownKindError struct{ APIVersion, Kind string }

// IsUnknownKind reports whether err is an UnknownKindError.
func IsUnknownKind(err error) bool {
	_, unknown := errors.AsType[*UnknownKindError](err)
	return unknown
}

// requestKinds maps the kinds that are sent to another object's subresource to the module that sends them.
var requestKinds = map[string]string{"tokenrequest": "k8s_token", "eviction": "k8s_drain", "scale": "k8s_scale"}

func (e *UnknownKindError) Error() string {
	message := fmt.Sprintf("Failed to find exact match for %s.%s by [kind, name, singularName, shortNames]", e.APIVersion, e.Kind)
	if module := e.requestModule(); module != "" {
		message += ": it is a request and not an object, so use kubeplay.core." + module
	}
	return message
}

// Hint returns the remedy, or "" if the message already includes one.
func (e *UnknownKindError) Hint() string {
	switch {
	case !e.isBuiltIn():
		return "Check the spelling and the API version, and that its CRD is installed."
	case e.requestModule() != "":
		return ""
	}
	return "Check the spelling, and that this version of Kubernetes serves it under that API version."
}

// isBuiltIn reports whether the kind would belong to Kubernetes itself rather than to a CRD. An API version with no group can
// mean any group, so the kind's name decides then.
func (e *UnknownKindError) isBuiltIn() bool {
	group := groupOf(e.APIVersion)
	return IsBuiltIn(group) && (group != "" || builtInKinds()[strings.ToLower(e.Kind)])
}

// requestModule returns the module to use for one of the requestKinds, or "".
func (e *UnknownKindError) requestModule() string {
	if !e.isBuiltIn() {
		return ""
	}
	return requestKinds[strings.ToLower(e.Kind)]
}

// builtInKinds returns the lower-case names of the kinds that client-go knows.
var builtInKinds = sync.OnceValue(func() map[string]bool {
	kinds := map[string]bool{}
	for kind := range scheme.Scheme.AllKnownTypes() {
		kinds[strings.ToLower(kind.Kind)] = true
	}
	return kinds
})

func groupOf(apiVersion string) string { return schema.FromAPIVersionAndKind(apiVersion, "").Group }

// ServedAs returns the other API versions under which the server has a kind that Resolve did not find.
// A custom kind is looked for only in its own group, because a kind of that name in another group is unrelated. A built-in
// kind may have moved to another built-in group.
func (c *Client) ServedAs(ctx context.Context, apiVersion, kind string) ([]string, error) {
	all, _, err := c.discover(ctx, &c.kinds.custom, groupsPath, false)
	if err != nil {
		return nil, err
	}
	own := groupOf(apiVersion)
	candidates := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range all.Groups {
		for _, version := range group.Versions {
			candidates = append(candidates, schema.GroupVersion{Group: group.Name, Version: version.Version})
		}
	}
	candidates = slices.DeleteFunc(candidates, func(gv schema.GroupVersion) bool {
		bothBuiltIn := IsBuiltIn(own) && IsBuiltIn(gv.Group)
		return own != "" && gv.Group != own && !bothBuiltIn
	})
	found := make([]string, len(candidates))
	failures := make([]error, len(candidates))
	parallel.Each(len(candidates), len(candidates), func(i int) {
		gv := candidates[i]
		served, _, err := c.discoverResources(SkipBrokenAPIs(ctx), gv, false)
		if err != nil {
			// An unrelated aggregated API that is down is no reason to fail.
			if gv.Group == own || IsBuiltIn(gv.Group) {
				failures[i] = err
			}
			return
		}
		if _, has := served.find(gv, kind); has {
			found[i] = gv.String()
		}
	})
	return slices.DeleteFunc(found, func(version string) bool { return version == "" }), cmp.Or(failures...)
}
