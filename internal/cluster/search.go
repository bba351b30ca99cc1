package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// slowGroupGrace is how long a search that already has a match waits for the remaining groups, which may be broken.
const slowGroupGrace = time.Second

// findInAnyGroup looks for a kind at one version: in the core group, then in the built-in groups, and then in all groups.
func (c *Client) findInAnyGroup(ctx context.Context, core schema.GroupVersion, kind string) (Resource, bool, error) {
	served, _, err := c.discoverResources(ctx, core, false)
	if err != nil {
		return Resource{}, false, err
	}
	if resource, found := served.find(core, kind); found {
		return resource, true, nil
	}
	known, _, err := c.discover(ctx, &c.link.builtIn, groupsPath, false)
	if err != nil {
		return Resource{}, false, err
	}
	builtIn := slices.DeleteFunc(known.groupsAt(core.Version), func(gv schema.GroupVersion) bool { return !IsBuiltIn(gv.Group) })
	if resource, found, _ := c.searchGroups(ctx, builtIn, kind, false); found {
		return resource, true, nil
	}
	defer c.discoverAhead(ctx, cmp.Or(c.link.groups.Load(), known).groupsAt(core.Version))()
	// Try this task's cache first, so that many objects of one custom kind cost only one search.
	for _, refresh := range []bool{false, true} {
		all, _, err := c.discover(ctx, &c.kinds.custom, groupsPath, refresh)
		if err != nil {
			return Resource{}, false, err
		}
		c.link.groups.Store(all)
		if resource, found, err := c.searchGroups(ctx, append(all.groupsAt(core.Version), core), kind, refresh); found || err != nil {
			return resource, found, err
		}
	}
	return Resource{}, false, nil
}

// discoverAhead starts the discovery of groups that a search is likely to need, so that this shares a round trip with the request
// for the list of groups. The search gets the outcomes from the task's cache, or joins the requests. stop ends those that remain.
func (c *Client) discoverAhead(ctx context.Context, groups []schema.GroupVersion) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var requests sync.WaitGroup
	for _, gv := range groups {
		requests.Go(func() { _, _, _ = c.discoverResources(ctx, gv, false) })
	}
	return func() {
		cancel()
		requests.Wait()
	}
}

// groupsAt returns the groups that serve this version.
func (d *discoveryDocument) groupsAt(version string) []schema.GroupVersion {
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

// groupResult is the result of looking for a kind in one group.
type groupResult struct {
	resource Resource
	found    bool
	err      error
}

// searchGroups looks for a kind in all the groups concurrently. A group's error is returned only if no other group has the
// kind.
func (c *Client) searchGroups(ctx context.Context, groups []schema.GroupVersion, kind string, refresh bool) (Resource, bool, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan groupResult, len(groups))
	for _, gv := range groups {
		go func() {
			served, _, err := c.discoverResources(ctx, gv, refresh)
			if err != nil {
				results <- groupResult{err: err}
				return
			}
			resource, found := served.find(gv, kind)
			results <- groupResult{resource: resource, found: found}
		}()
	}
	var matches []Resource
	var failure error
	for range groups {
		result := <-results
		failure = cmp.Or(failure, result.err)
		if result.found {
			matches = append(matches, result.resource)
			grace := time.AfterFunc(slowGroupGrace, cancel)
			defer grace.Stop()
		}
	}
	if len(matches) == 0 {
		return Resource{}, false, failure
	}
	return onlyMatch(matches, kind)
}

// onlyMatch returns the one resource that is meant, or an error if several groups have the kind. A match of the exact kind
// beats one of a plural or a short name.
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
	return Resource{}, false, fmt.Errorf("several API groups have a kind %q: set `api_version` to one of %s",
		kind, strings.Join(versions, ", "))
}
