package ready

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/query"
)

// follow updates the group's members until all their waits have ended or time is up. It watches from version, or starts with a
// read if that is empty.
func (g *group) follow(ctx context.Context, version string) {
	if g.done() {
		return
	}
	waiting, cancel := context.WithDeadline(ctx, g.started.Add(g.Timeout))
	defer cancel()
	g.stop = cancel
	g.narrowScope()
	changes := watcher{
		client:    g.Client,
		selection: g.scope,
		poll:      g.Poll,
		version:   version,
		read:      g.read,
		onEvent:   g.handleEvent,
		done:      g.done,
	}

	var err error
	jobs := []func(){func() {
		defer cancel()
		err = changes.run(waiting)
	}}
	if g.Goal.endsAtStuckPod() {
		jobs = append(jobs, func() { g.watchPods(waiting) })
	}
	if g.Goal.Explicit() {
		jobs = append(jobs, func() { g.rereadAfterGrace(waiting) })
	}
	parallel.All(jobs...)

	lastErr := changes.lastErr
	if err == nil && !g.done() && ctx.Err() == nil {
		// Polling, or a stalled watch, may have missed the last moments.
		lastErr = finalRead(ctx, lastErr, func(ctx context.Context) error {
			_, err := g.read(ctx)
			return err
		})
	}
	for _, m := range g.pendingMembers() {
		m.err = err
		m.readErr = lastErr
		m.took = time.Since(g.started)
	}
}

// narrowScope restricts lists and watches to one name if only one member is pending, which is cheaper for the server.
func (g *group) narrowScope() {
	g.scope.Name = ""
	if pending := g.pendingMembers(); len(pending) == 1 {
		g.scope.Name = pending[0].Name
	}
}

// oldestVersion returns the resourceVersion from which one watch misses no change to any pending member, or "" if that is
// unknown.
func (g *group) oldestVersion() string {
	// The response to a delete may carry the version of the deletion itself, and a watch from there would get no event.
	if g.Goal.Absent {
		return ""
	}
	oldest := ""
	for _, m := range g.pendingMembers() {
		if m.last == nil {
			return ""
		}
		version := m.last.GetResourceVersion()
		if oldest == "" {
			oldest = version
		}
		order, err := resourceversion.CompareResourceVersion(version, oldest)
		if err != nil {
			return ""
		}
		if order < 0 {
			oldest = version
		}
	}
	return oldest
}

// read updates the pending members from one list, or with a get for each if listing is not allowed. It returns the
// resourceVersion to watch from, or "" if it could not list.
func (g *group) read(ctx context.Context) (string, error) {
	if g.listRejected {
		return "", g.getEach(ctx)
	}
	selection := g.scope
	selection.Transform = func(object *unstructured.Unstructured) *unstructured.Unstructured {
		if g.byName[nameOf(object)] == nil {
			return nil
		}
		return object
	}
	objects, version, err := query.Snapshot(ctx, g.Client, selection)
	if cannotList(err) {
		g.listRejected = true
		return "", g.getEach(ctx)
	}
	// A kind that is no longer served has no objects.
	if err != nil && !apierrors.IsNotFound(err) {
		return "", err
	}
	found := make(map[types.NamespacedName]*unstructured.Unstructured, len(objects))
	for _, object := range objects {
		found[nameOf(object)] = object
	}
	for _, m := range g.pendingMembers() {
		g.update(m, found[m.name()])
	}
	return version, nil
}

// getEach reads each pending member with a get. A permanent error ends that member's wait, and the first transient error is
// returned.
func (g *group) getEach(ctx context.Context) error {
	pending := g.pendingMembers()
	transientErrs := make([]error, len(pending))
	parallel.Each(len(pending), concurrency, func(i int) {
		m := pending[i]
		found, err := query.List(ctx, g.Client, query.Selection{Resource: m.Resource, Namespace: m.Namespace, Name: m.Name})
		switch {
		case isPermanent(err):
			g.fail(m, err)
		case err != nil:
			transientErrs[i] = err
		case len(found) == 0:
			g.update(m, nil)
		default:
			g.update(m, found[0])
		}
	})
	return cmp.Or(transientErrs...)
}

// handleEvent updates the members that a watch event is about.
func (g *group) handleEvent(object *unstructured.Unstructured, deleted bool) {
	for _, m := range g.byName[nameOf(object)] {
		// A shared watch starts at its oldest member's version, so it replays events from before the other members were
		// written.
		if m.Known != nil {
			order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), m.Known.GetResourceVersion())
			if err == nil && order < 0 {
				continue
			}
		}
		// A Job that is removed as soon as it ends may show its end only in this last state.
		g.update(m, object)
		if deleted {
			g.update(m, nil)
		}
	}
}
