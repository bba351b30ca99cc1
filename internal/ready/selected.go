package ready

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/query"
)

// maxNamed is how many failed objects an error lists. It keeps the error of a cluster-wide wait readable.
const maxNamed = 100

// Selected waits until the selection has objects and each of them meets the goal, all under one deadline.
// If one is deleted meanwhile it selects again, since the caller wants its replacement.
// Finding nothing in the whole time is an error, unless AllowEmpty is set.
// A goal of absence waits for the present matches to go, and is met if there are none.
// The objects are whole: the selection's MetadataOnly and Transform are not used.
func (w Waiter) Selected(ctx context.Context, s query.Selection) (objects []*unstructured.Unstructured, err error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	s.MetadataOnly = false
	s.Transform = nil
	if objects, ended := w.selectedIfUnknown(ctx, s); ended {
		return objects, nil
	}
	if w.isOnlyPredicted(s) {
		w.Timeout = 0
	}
	var followed atomic.Pointer[group]
	describe := func(ctx context.Context) string {
		if g := followed.Load(); g != nil {
			return w.progress(ctx, g.pendingCopies(), g.size())
		}
		if w.minMatches() > 1 {
			return fmt.Sprintf("%s: fewer than %d found yet", s.Resource.Kind, w.minMatches())
		}
		return joinNonEmpty(" ", s.Resource.Kind, s.Name) + ": nothing found yet"
	}
	await := w.awaitMatches
	if w.Goal.Absent {
		await = w.awaitGone
	}
	notice.ReportWhile(ctx, describe, func() { objects, err = await(ctx, s, &followed) })
	return objects, err
}

// Any waits until the selection has an object that its Transform keeps, or time is up. A timeout with no match is not an error.
func (w Waiter) Any(ctx context.Context, s query.Selection) error {
	_, _, err := w.awaitEnough(ctx, s, time.Now().Add(w.Timeout))
	return err
}

// awaitGone waits until the objects that now match the selection are deleted. It stores their group in followed, for the
// progress line.
func (w Waiter) awaitGone(ctx context.Context, s query.Selection, followed *atomic.Pointer[group]) ([]*unstructured.Unstructured, error) {
	started := time.Now()
	objects, version, err := w.snapshot(ctx, s)
	for err != nil && !isPermanent(err) && ctx.Err() == nil && time.Since(started) < w.Timeout {
		_ = parallel.Sleep(ctx, min(maxPause, w.Timeout-time.Since(started)))
		objects, version, err = w.snapshot(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	// The selectors are dropped: an object that stops matching them is not gone.
	g := newGroup(w, query.Selection{Resource: s.Resource, Namespace: s.Namespace}, started)
	followed.Store(g)
	g.addAndFollow(ctx, objects, version)
	return objectsAndErrors(w.outcomesOf(ctx, g.members))
}

// awaitMatches waits until enough objects match the selection, and each meets the goal. It starts again if one is deleted
// before the deadline. It stores the current group in followed, for the progress line.
func (w Waiter) awaitMatches(
	ctx context.Context, s query.Selection, followed *atomic.Pointer[group],
) ([]*unstructured.Unstructured, error) {
	started := time.Now()
	deadline := started.Add(w.Timeout)
	var deleted []*member
	for {
		followed.Store(nil)
		// The first list has no deadline but the request's, since a big list may outlast a short wait.
		objects, version, err := w.snapshot(ctx, s)
		awaitsCreation := (err != nil || len(objects) < w.minMatches()) && !isPermanent(err) && time.Now().Before(deadline)
		if awaitsCreation {
			objects, version, err = w.awaitEnough(ctx, s, deadline)
		}
		switch {
		case err != nil:
			return nil, err
		case w.Count != nil && len(objects) < *w.Count:
			return objects, fmt.Errorf("%s: %s: %d of the %d that are needed were found",
				describeSelection(s), timedOut, len(objects), *w.Count)
		case len(objects) == 0 && w.minMatches() == 0:
			return nil, nil
		case len(objects) == 0 && len(deleted) > 0:
			return objectsAndErrors(w.outcomesOf(ctx, deleted))
		case len(objects) == 0:
			return nil, w.foundNothing(s)
		}
		// Field selectors are dropped here: a pod chosen for being Pending must still be followed when it runs.
		g := newGroup(w, query.Selection{Resource: s.Resource, Namespace: s.Namespace, Labels: s.Labels}, started)
		followed.Store(g)
		g.addAndFollow(ctx, objects, version)
		if awaitsCreation && s.Name == "" && time.Now().Before(deadline) {
			// A watch shows the first of a workload's pods before the others exist.
			objects, version, err = w.snapshot(ctx, s)
			if err != nil {
				continue
			}
			g.addAndFollow(ctx, objects, version)
		}
		deleted = slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return !errors.Is(m.err, errDeleted) })
		if len(deleted) == 0 || !time.Now().Before(deadline) {
			return objectsAndErrors(w.outcomesOf(ctx, g.members))
		}
	}
}

// minMatches returns how many objects a selection must have.
func (w Waiter) minMatches() int {
	switch {
	case w.Count != nil:
		return *w.Count
	case w.Goal.orGone:
		return 0
	}
	return 1
}

// addAndFollow adds the objects that are not members yet, and then follows the group from version.
func (g *group) addAndFollow(ctx context.Context, objects []*unstructured.Unstructured, version string) {
	for _, object := range objects {
		if g.byName[nameOf(object)] == nil {
			g.add(Target{Resource: g.scope.Resource, Namespace: object.GetNamespace(), Name: object.GetName(), Known: object})
		}
	}
	g.follow(ctx, version)
}

// awaitEnough waits until the selection has minMatches objects or the deadline passes. It returns the objects that it has then,
// which may be too few, and the resourceVersion to watch from.
func (w Waiter) awaitEnough(ctx context.Context, s query.Selection, deadline time.Time) ([]*unstructured.Unstructured, string, error) {
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	objects, version, err := w.watchUntilEnough(waiting, s)
	if len(objects) >= max(w.minMatches(), 1) || isPermanent(err) {
		return objects, version, err
	}
	// An empty result must come from the server, never from a failure to reach it.
	err = finalRead(ctx, err, func(ctx context.Context) (err error) {
		objects, version, err = w.snapshot(ctx, s)
		return err
	})
	if err != nil {
		return nil, "", fmt.Errorf("%s: %s: it could not be read: %w", describeSelection(s), timedOut, err)
	}
	return objects, version, nil
}

// watchUntilEnough watches the selection until it has minMatches objects or ctx ends. If it ends with no objects, the error is
// the latest transient one, if any.
func (w Waiter) watchUntilEnough(ctx context.Context, s query.Selection) (found []*unstructured.Unstructured, version string, err error) {
	changes := &watcher{client: w.Client, selection: s, poll: w.Poll, done: func() bool {
		return len(found) >= w.minMatches() && (len(found) > 0 || version != "")
	}}
	changes.read = func(ctx context.Context) (string, error) {
		var err error
		found, version, err = w.snapshot(ctx, s)
		return version, err
	}
	changes.onEvent = func(object *unstructured.Unstructured, deleted bool) {
		found = slices.DeleteFunc(found, func(other *unstructured.Unstructured) bool { return nameOf(other) == nameOf(object) })
		if !deleted && (s.Transform == nil || s.Transform(object) != nil) {
			found = append(found, object)
			version = object.GetResourceVersion()
		}
	}
	err = changes.run(ctx)
	if err == nil && len(found) == 0 {
		err = changes.lastErr
	}
	return found, version, err
}

// snapshot is query.Snapshot, with a fallback to a get for a user who may read a named object but not list it.
func (w Waiter) snapshot(ctx context.Context, s query.Selection) ([]*unstructured.Unstructured, string, error) {
	objects, version, err := query.Snapshot(ctx, w.Client, s)
	if cannotList(err) && s.Name != "" {
		objects, err = query.List(ctx, w.Client, s)
	}
	return objects, version, err
}

// foundNothing returns the error of a wait that matched no object in its whole time, or nil if that is allowed.
func (w Waiter) foundNothing(s query.Selection) error {
	if w.AllowEmpty {
		return nil
	}
	err := fmt.Errorf("%s: %s: nothing was found in %s", describeSelection(s), timedOut, w.Timeout)
	if w.Goal.Explicit() {
		return err
	}
	return notice.WithHint(err, "Check the name, the namespace and the selectors. If finding nothing is fine, register the task's result.")
}

// describeSelection names a selection in errors, by its kind, name and selectors.
func describeSelection(s query.Selection) string {
	subject := fmt.Sprintf("%q", s.Resource.Kind)
	if s.Name != "" {
		subject += fmt.Sprintf(" %q", s.Name)
	}
	if selectors := joinNonEmpty(",", s.Labels, s.Fields); selectors != "" {
		subject += " matching " + selectors
	}
	return subject
}

// objectsAndErrors returns the outcomes' objects that still exist, and their errors joined, up to maxNamed.
func objectsAndErrors(outcomes []Outcome) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	var failures []error
	for _, outcome := range outcomes {
		if outcome.Object != nil {
			objects = append(objects, outcome.Object)
		}
		if outcome.Err != nil {
			failures = append(failures, outcome.Err)
		}
	}
	if more := len(failures) - maxNamed; more > 0 {
		failures = append(failures[:maxNamed], fmt.Errorf("and %d more", more))
	}
	return objects, errors.Join(failures...)
}
