package cluster

import (
	"cmp"
	"context"
	"reflect"

	"kubeplay/internal/base/parallel"
)

// kindName is a kind as a task has spelled it.
type kindName struct{ apiVersion, kind string }

// Equal reports whether two resources are the same in all respects.
func (r Resource) Equal(other Resource) bool { return reflect.DeepEqual(r, other) }

// LastResolved returns what Resolve last found for a kind, in any task. That is only a guess, since a CRD may have changed since.
// It is good for starting a read early, whose result must be dropped unless Resolve gives the same resource again.
func (c *Client) LastResolved(apiVersion, kind string) (Resource, bool) {
	value, _ := c.link.resolved.Load(kindName{cmp.Or(apiVersion, "v1"), kind})
	resource, known := value.(Resource)
	return resource, known
}

// ResolveAndRead resolves a kind, and returns it with a function that gives the result of read for it. For a custom kind that an
// earlier task has used, read runs together with the discovery, which then costs no round trip of its own. If the kind turns out to
// have changed, read runs a second time, so it must have no side effects.
func ResolveAndRead[T any](
	ctx context.Context, c *Client, apiVersion, kind string, read func(context.Context, Resource) (T, error),
) (resource Resource, result func() (T, error), err error) {
	result = func() (T, error) { return read(ctx, resource) }
	guess, known := c.LastResolved(apiVersion, kind)
	if !known || IsBuiltIn(guess.Group) {
		resource, err = c.Resolve(ctx, apiVersion, kind)
		return resource, result, err
	}
	readCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	var early T
	var readErr error
	confirmed := false
	parallel.All(func() { early, readErr = read(readCtx, guess) }, func() {
		resource, err = c.Resolve(ctx, apiVersion, kind)
		confirmed = err == nil && resource.Equal(guess)
		if !confirmed {
			cancel()
		}
	})
	if confirmed {
		result = func() (T, error) { return early, readErr }
	}
	return resource, result, err
}
