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

// follow watches the group from a resourceVersion, or from a fresh read, until all have ended or time is up.
func (g *group) follow(ctx context.Context, version string) {
	if g.done() {
		return
	}
	waiting, cancel := context.WithDeadline(ctx, g.started.Add(g.Timeout))
	defer cancel()
	g.stop = cancel
	g.narrow()
	changes := watcher{client: g.Client, selection: g.scope, poll: g.Poll, version: version, read: g.read, see: g.see, done: g.done}

	var err error
	jobs := []func(){func() {
		defer cancel()
		err = changes.run(waiting)
	}}
	if g.Goal.endsAtStuckPod() {
		jobs = append(jobs, func() { g.watchPods(waiting) })
	}
	if g.Goal.Explicit() {
		jobs = append(jobs, func() { g.endGrace(waiting) })
	}
	parallel.Each(len(jobs), len(jobs), func(i int) { jobs[i]() })

	fault := changes.fault
	if err == nil && !g.done() && ctx.Err() == nil {
		// Polling, or a stalled watch, may have missed the last moments.
		fault = finalRead(ctx, fault, func(ctx context.Context) error {
			_, err := g.read(ctx)
			return err
		})
	}
	for _, m := range g.open() {
		m.err = err
		m.fault = fault
		m.took = time.Since(g.started)
	}
}

// narrow spares the server a list where one name will do.
func (g *group) narrow() {
	g.scope.Name = ""
	if open := g.open(); len(open) == 1 {
		g.scope.Name = open[0].Name
	}
}

// oldestVersion is where one watch must start to miss nothing since the members were seen, or "" if that isn't known.
func (g *group) oldestVersion() string {
	// The answer to a delete may carry the version of the deletion itself, after which a watch hears nothing.
	if g.Goal.Absent {
		return ""
	}
	oldest := ""
	for _, m := range g.open() {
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

func (g *group) read(ctx context.Context) (string, error) {
	if g.unlistable {
		return "", g.getEach(ctx)
	}
	wanted := g.scope
	wanted.Transform = func(object *unstructured.Unstructured) *unstructured.Unstructured {
		if g.byName[nameOf(object)] == nil {
			return nil
		}
		return object
	}
	objects, version, err := query.Snapshot(ctx, g.Client, wanted)
	if cannotList(err) {
		g.unlistable = true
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
	for _, m := range g.open() {
		g.update(m, found[m.name()])
	}
	return version, nil
}

func (g *group) getEach(ctx context.Context) error {
	open := g.open()
	faults := make([]error, len(open))
	parallel.Each(len(open), concurrency, func(i int) {
		m := open[i]
		found, err := query.List(ctx, g.Client, query.Selection{Resource: m.Resource, Namespace: m.Namespace, Name: m.Name})
		switch {
		case permanent(err):
			g.fail(m, err)
		case err != nil:
			faults[i] = err
		case len(found) == 0:
			g.update(m, nil)
		default:
			g.update(m, found[0])
		}
	})
	return cmp.Or(faults...)
}

func (g *group) see(object *unstructured.Unstructured, deleted bool) {
	for _, m := range g.byName[nameOf(object)] {
		// A shared watch starts at its oldest member, and so replays the others' past.
		if m.Known != nil {
			if order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), m.Known.GetResourceVersion()); err == nil && order < 0 {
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
