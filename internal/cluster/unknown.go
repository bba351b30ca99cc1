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

// UnknownKindError says that the server answered, and does not serve the kind.
type UnknownKindError struct{ APIVersion, Kind string }

// IsUnknownKind reports whether err is an UnknownKindError.
func IsUnknownKind(err error) bool {
	_, unknown := errors.AsType[*UnknownKindError](err)
	return unknown
}

// requestKinds are sent to another object's subresource, which these modules do.
var requestKinds = map[string]string{"tokenrequest": "k8s_token", "eviction": "k8s_drain", "scale": "k8s_scale"}

func (e *UnknownKindError) Error() string {
	message := fmt.Sprintf("Failed to find exact match for %s.%s by [kind, name, singularName, shortNames]", e.APIVersion, e.Kind)
	if module := e.requestModule(); module != "" {
		message += ": it is a request and not an object, so use kubeplay.core." + module
	}
	return message
}

// Hint gives the way out, unless the error does.
func (e *UnknownKindError) Hint() string {
	switch {
	case !e.isBuiltIn():
		return "Check the spelling and the API version, and that its CRD is installed."
	case e.requestModule() != "":
		return ""
	}
	return "Check the spelling, and that this version of Kubernetes serves it under that API version."
}

func (e *UnknownKindError) isBuiltIn() bool {
	group := groupOf(e.APIVersion)
	return IsBuiltIn(group) && (group != "" || builtInKinds()[strings.ToLower(e.Kind)])
}

func (e *UnknownKindError) requestModule() string {
	if !e.isBuiltIn() {
		return ""
	}
	return requestKinds[strings.ToLower(e.Kind)]
}

var builtInKinds = sync.OnceValue(func() map[string]bool {
	kinds := map[string]bool{}
	for kind := range scheme.Scheme.AllKnownTypes() {
		kinds[strings.ToLower(kind.Kind)] = true
	}
	return kinds
})

func groupOf(apiVersion string) string { return schema.FromAPIVersionAndKind(apiVersion, "").Group }

// ServedAs returns the other API versions under which the server has a kind that Resolve did not find. A custom kind
// is sought in its own group, since another group's kind of that name is another kind. A built-in one may have moved.
func (c *Client) ServedAs(ctx context.Context, apiVersion, kind string) ([]string, error) {
	all, _, err := c.document(ctx, &c.kinds.custom, groupsPath, false)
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
		return own != "" && gv.Group != own && (!IsBuiltIn(own) || !IsBuiltIn(gv.Group))
	})
	found := make([]string, len(candidates))
	failures := make([]error, len(candidates))
	parallel.Each(len(candidates), len(candidates), func(i int) {
		served, _, err := c.served(SkipBrokenAPIs(ctx), candidates[i], false)
		if err == nil {
			if _, has := served.find(candidates[i], kind); has {
				found[i] = candidates[i].String()
			}
		} else if candidates[i].Group == own || IsBuiltIn(candidates[i].Group) {
			failures[i] = err
		}
	})
	return slices.DeleteFunc(found, func(version string) bool { return version == "" }), cmp.Or(failures...)
}
