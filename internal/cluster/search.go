package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// slowGroupGrace is how long a search that has a match waits for a group that may be broken.
const slowGroupGrace = time.Second

// inAnyGroup looks in the core group, then in the built-in groups, then in all others.
func (c *Client) inAnyGroup(ctx context.Context, core schema.GroupVersion, kind string) (Resource, bool, error) {
	served, _, err := c.served(ctx, core, false)
	if err != nil {
		return Resource{}, false, err
	}
	if resource, found := served.find(core, kind); found {
		return resource, true, nil
	}
	known, _, err := c.document(ctx, &c.link.builtIn, groupsPath, false)
	if err != nil {
		return Resource{}, false, err
	}
	builtIn := slices.DeleteFunc(known.groupsAt(core.Version), func(gv schema.GroupVersion) bool { return !IsBuiltIn(gv.Group) })
	if resource, found, _ := c.search(ctx, builtIn, kind, false); found {
		return resource, true, nil
	}
	// First what this task has already seen, so that many objects of one custom kind cost one search.
	for _, refresh := range []bool{false, true} {
		all, _, err := c.document(ctx, &c.kinds.custom, groupsPath, refresh)
		if err != nil {
			return Resource{}, false, err
		}
		if resource, found, err := c.search(ctx, append(all.groupsAt(core.Version), core), kind, refresh); found || err != nil {
			return resource, found, err
		}
	}
	return Resource{}, false, nil
}

func (d *document) groupsAt(version string) []schema.GroupVersion {
	var found []schema.GroupVersion
	for _, group := range d.Groups {
		for _, offered := range group.Versions {
			if offered.Version == version {
				found = append(found, schema.GroupVersion{Group: group.Name, Version: version})
			}
		}
	}
	return found
}

type groupResult struct {
	resource Resource
	found    bool
	err      error
}

// search asks the groups side by side. A group that fails matters only if no other has the kind.
func (c *Client) search(ctx context.Context, groups []schema.GroupVersion, kind string, refresh bool) (Resource, bool, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan groupResult, len(groups))
	for _, gv := range groups {
		go func() {
			var s groupResult
			var served *document
			served, _, s.err = c.served(ctx, gv, refresh)
			if s.err == nil {
				s.resource, s.found = served.find(gv, kind)
			}
			results <- s
		}()
	}
	var matches []Resource
	var failure error
	for range groups {
		s := <-results
		failure = cmp.Or(failure, s.err)
		if s.found {
			matches = append(matches, s.resource)
			defer time.AfterFunc(slowGroupGrace, cancel).Stop()
		}
	}
	if len(matches) == 0 {
		return Resource{}, false, failure
	}
	return onlyMatch(matches, kind)
}

func onlyMatch(matches []Resource, kind string) (Resource, bool, error) {
	if exact := slices.DeleteFunc(slices.Clone(matches), func(r Resource) bool { return r.Kind != kind }); len(exact) > 0 {
		matches = exact
	}
	if len(matches) == 1 {
		return matches[0], true, nil
	}
	var versions []string
	for _, match := range matches {
		versions = append(versions, match.APIVersion())
	}
	slices.Sort(versions)
	return Resource{}, false, fmt.Errorf("several API groups have a kind %q: set `api_version` to one of %s", kind, strings.Join(versions, ", "))
}
