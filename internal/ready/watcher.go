package ready

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"kubeplay/internal/base/backoff"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

const (
	// watchLifetime is how long one watch runs before a fresh read. It bounds the delay from a proxy that buffers or silently
	// drops a watch.
	watchLifetime = 30 * time.Second
	minPause      = 100 * time.Millisecond
	maxPause      = 2 * time.Second
)

// watcher keeps its callbacks up to date with a selection. It watches if that is allowed, and polls otherwise.
type watcher struct {
	client    *cluster.Client
	selection query.Selection
	poll      time.Duration
	// read loads the current state. It returns the resourceVersion to watch from, or "" if it could not list.
	read func(context.Context) (string, error)
	// onEvent is called for each watch event.
	onEvent func(object *unstructured.Unstructured, deleted bool)
	// done reports whether to stop.
	done func() bool

	// version is where the next watch starts. Empty means that a read must come first.
	version string
	// polling is set once the server has rejected a watch.
	polling bool
	// lastErr is the latest error, if nothing has succeeded since.
	lastErr error
}

// Watch calls onEvent with each object of the selection, and with each change, until ctx ends. An object may come more than once.
// It returns an error only if trying again can't help.
func (w Waiter) Watch(ctx context.Context, s query.Selection, onEvent func(object *unstructured.Unstructured, deleted bool)) error {
	known := map[types.NamespacedName]*unstructured.Unstructured{}
	changes := &watcher{client: w.Client, selection: s, poll: w.Poll, done: func() bool { return false }}
	changes.onEvent = func(object *unstructured.Unstructured, deleted bool) {
		known[nameOf(object)] = object
		if deleted {
			delete(known, nameOf(object))
		}
		onEvent(object, deleted)
	}
	changes.read = func(ctx context.Context) (string, error) {
		objects, version, err := query.Snapshot(ctx, w.Client, s)
		if err != nil {
			return "", err
		}
		missing := maps.Clone(known)
		for _, object := range objects {
			delete(missing, nameOf(object))
			changes.onEvent(object, false)
		}
		for _, object := range missing {
			changes.onEvent(object, true)
		}
		return version, nil
	}
	return changes.run(ctx)
}

// run alternates between reading and watching until done is true or ctx ends, and backs off after transient errors. It returns
// an error only if trying again can't help.
func (w *watcher) run(ctx context.Context) error {
	var delay wait.DelayFunc // It is nil until something fails.
	for !w.done() && ctx.Err() == nil {
		started := time.Now()
		watching := w.version != "" && !w.polling
		var err error
		if watching {
			err = w.watch(ctx)
		} else {
			w.version, err = w.read(ctx)
		}
		if w.done() || ctx.Err() != nil {
			break
		}
		w.lastErr = err
		switch {
		case watching && isPermanent(err):
			w.polling = true
			w.lastErr = nil
		case isPermanent(err):
			return err
		case watching || err != nil:
			repeated := delay != nil && time.Since(started) <= maxPause
			if !repeated {
				delay = backoff.Exponential(minPause, maxPause)
			}
			// Resuming loses no change, but a watch that keeps breaking must not keep us from reading.
			if repeated || apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
				w.version = ""
			}
			_ = parallel.Sleep(ctx, delay())
		case w.polling || w.version == "":
			_ = parallel.Sleep(ctx, max(w.poll, minPause))
			w.version = ""
		}
	}
	return nil
}

// watch runs one watch from w.version, for at most watchLifetime. When that time is up it clears the version, so that a read
// follows.
func (w *watcher) watch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, watchLifetime)
	defer cancel()
	options := w.selection.ListOptions()
	options.ResourceVersion = w.version
	options.AllowWatchBookmarks = true
	stream, err := w.client.Objects(w.selection.Resource, w.selection.Namespace).Watch(ctx, options)
	if err == nil {
		err = w.consume(stream)
	}
	if ctx.Err() != nil {
		w.version = ""
		return nil
	}
	return err
}

// consume passes a stream's events to onEvent, until the stream ends or fails, or done is true.
func (w *watcher) consume(stream watch.Interface) error {
	defer stream.Stop()
	for event := range stream.ResultChan() {
		object, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		w.version = object.GetResourceVersion()
		if event.Type != watch.Bookmark && w.selection.MatchesName(object) {
			w.onEvent(object, event.Type == watch.Deleted)
		}
		if w.done() {
			break
		}
	}
	return nil
}

var errNoResponse = errors.New("the server was still failing or not responding at the deadline")

// finalRead calls read once more after the deadline. If that times out too, it returns the earlier error, which is more
// informative.
func finalRead(ctx context.Context, earlier error, read func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, afterDeadline)
	defer cancel()
	err := read(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return cmp.Or(earlier, errNoResponse)
	}
	return err
}

// isPermanent reports whether the server rejected the request itself with a 4xx status, so that a retry would not help.
func isPermanent(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	switch code := status.Status().Code; code {
	case http.StatusRequestTimeout, http.StatusGone, http.StatusTooManyRequests:
		return false
	default:
		return code >= http.StatusBadRequest && code < http.StatusInternalServerError
	}
}

// cannotList reports whether a get may work where this list did not.
func cannotList(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsBadRequest(err)
}
