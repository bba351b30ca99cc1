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
	// A proxy that buffers a watch, or drops it without a word, delays a wait by no more than this.
	watchLifetime = 30 * time.Second
	minPause      = 100 * time.Millisecond
	maxPause      = 2 * time.Second
)

// watcher keeps a reader up to date with a selection: by watch where it may, and by polling where it may not.
type watcher struct {
	client    *cluster.Client
	selection query.Selection
	poll      time.Duration
	// read takes in the present state. It returns the resourceVersion to watch from, or "" if it could not list.
	read func(context.Context) (string, error)
	// see takes in one change.
	see  func(object *unstructured.Unstructured, deleted bool)
	done func() bool

	// version is where the next watch starts. Empty means that a read must come first.
	version string
	polling bool
	// fault is the latest error, if nothing has succeeded since.
	fault error
}

// Watch calls see with each object of the selection, and with each change, until ctx ends. An object may come more than once.
// It returns an error only if trying again can't help.
func (w Waiter) Watch(ctx context.Context, s query.Selection, see func(object *unstructured.Unstructured, deleted bool)) error {
	known := map[types.NamespacedName]*unstructured.Unstructured{}
	changes := &watcher{client: w.Client, selection: s, poll: w.Poll, done: func() bool { return false }}
	changes.see = func(object *unstructured.Unstructured, deleted bool) {
		known[nameOf(object)] = object
		if deleted {
			delete(known, nameOf(object))
		}
		see(object, deleted)
	}
	changes.read = func(ctx context.Context) (string, error) {
		objects, version, err := query.Snapshot(ctx, w.Client, s)
		if err != nil {
			return "", err
		}
		missing := maps.Clone(known)
		for _, object := range objects {
			delete(missing, nameOf(object))
			changes.see(object, false)
		}
		for _, object := range missing {
			changes.see(object, true)
		}
		return version, nil
	}
	return changes.run(ctx)
}

// run returns nil once done or once ctx ends, and an error only if trying again can't help.
func (f *watcher) run(ctx context.Context) error {
	var delay wait.DelayFunc // It is nil until something fails.
	for !f.done() && ctx.Err() == nil {
		started := time.Now()
		watching := f.version != "" && !f.polling
		var err error
		if watching {
			err = f.watch(ctx)
		} else {
			f.version, err = f.read(ctx)
		}
		if f.done() || ctx.Err() != nil {
			break
		}
		f.fault = err
		switch {
		case watching && permanent(err):
			f.polling = true
			f.fault = nil
		case permanent(err):
			return err
		case watching || err != nil:
			repeated := delay != nil && time.Since(started) <= maxPause
			if !repeated {
				delay = backoff.Exponential(minPause, maxPause)
			}
			// Resuming loses no change, but a watch that keeps breaking must not keep us from reading.
			if repeated || apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
				f.version = ""
			}
			_ = parallel.Sleep(ctx, delay())
		case f.polling || f.version == "":
			_ = parallel.Sleep(ctx, max(f.poll, minPause))
			f.version = ""
		}
	}
	return nil
}

func (f *watcher) watch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, watchLifetime)
	defer cancel()
	options := f.selection.ListOptions()
	options.ResourceVersion = f.version
	options.AllowWatchBookmarks = true
	stream, err := f.client.Objects(f.selection.Resource, f.selection.Namespace).Watch(ctx, options)
	if err == nil {
		err = f.consume(stream)
	}
	if ctx.Err() != nil {
		f.version = ""
		return nil
	}
	return err
}

func (f *watcher) consume(stream watch.Interface) error {
	defer stream.Stop()
	for event := range stream.ResultChan() {
		object, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		f.version = object.GetResourceVersion()
		if event.Type != watch.Bookmark && f.selection.Names(object) {
			f.see(object, event.Type == watch.Deleted)
		}
		if f.done() {
			break
		}
	}
	return nil
}

var errNoAnswer = errors.New("the server was still failing or silent at the deadline")

// finalRead reads once more after the deadline. If that runs out of time too, an earlier fault says more than it does.
func finalRead(ctx context.Context, earlier error, read func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, afterDeadline)
	defer cancel()
	err := read(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return cmp.Or(earlier, errNoAnswer)
	}
	return err
}

// permanent reports whether the server refused the request itself, as opposed to failing to serve it.
func permanent(err error) bool {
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
