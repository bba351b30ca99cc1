//go:build integration

package ready

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/query"
)

func TestOneSendsNoRequestIfKnownReady(t *testing.T) {
	r := newRig(t)
	r.create("a")
	_, err := r.One(t.Context(), r.setReady("a", isTrue))
	if requests := r.reads.Load() + r.watches.Load(); err != nil || requests != 0 {
		t.Errorf("got %v after %d requests", err, requests)
	}
}

func TestAllSharesOneWatchAndKeepsOrder(t *testing.T) {
	r := newRig(t)
	outcomes := r.start(t.Context(), r.create("a"), r.create("b"), r.create("c"))
	r.await(r.watching)
	for _, name := range []string{"c", "a", "b"} {
		r.setReady(name, isTrue)
	}
	got := outcomes()
	r.wantEarly(got...)
	if order := got[0].Object.GetName() + got[1].Object.GetName() + got[2].Object.GetName(); order != "abc" {
		t.Errorf("the order is %s", order)
	}
	if r.watches.Load() != 1 || r.reads.Load() != 0 {
		t.Errorf("%d watches and %d reads", r.watches.Load(), r.reads.Load())
	}
}

func TestAllIgnoresEventsBeforeWrite(t *testing.T) {
	r := newRig(t)
	r.Timeout = time.Second
	first := r.create("first")
	r.create("later")
	r.setReady("later", isTrue)
	later := r.setReady("later", isFalse)
	r.setReady("first", isTrue)
	got := r.All(t.Context(), []Target{first, later})
	r.must(got[0].Err)
	r.wantError(got[1].Err, `"Service" "later": Timed out waiting on resource: Ready is False`)
	if got[1].Object == nil {
		t.Error("a timeout should return the object")
	}
}

func TestAllZeroTimeoutReadsOnce(t *testing.T) {
	r := newRig(t)
	r.Timeout = 0
	stale := r.create("a")
	r.setReady("a", isTrue)
	r.wantEarly(r.All(t.Context(), []Target{stale})...)
}

func TestOneTreatsRecreatedObjectAsDeleted(t *testing.T) {
	r := newRig(t)
	ours := r.create("a")
	r.remove("a")
	r.create("a")
	r.setReady("a", isTrue)
	for _, timeout := range []time.Duration{time.Minute, 0} { // By watch, then by reading.
		r.Timeout = timeout
		_, err := r.One(t.Context(), ours)
		r.wantError(err, `"Service" "a": Failed waiting on resource: it was deleted`)
	}
	r.Goal = Goal{Absent: true}
	r.Timeout = time.Minute
	r.wantEarly(r.All(t.Context(), []Target{ours})...)
}

func TestAllAbsentEndsOnDeletion(t *testing.T) {
	r := newRig(t)
	r.Goal = Goal{Absent: true}
	outcomes := r.start(t.Context(), r.create("a"))
	r.await(r.watching)
	r.remove("a")
	r.wantEarly(outcomes()...)
}

func TestAllCancellationIsNotTimeout(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	outcomes := r.start(ctx, r.create("a"))
	r.await(r.watching)
	cancel()
	if err := outcomes()[0].Err; !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), timedOut) {
		t.Errorf("got %v", err)
	}
}

func TestAllRecoversFromBrokenWatch(t *testing.T) {
	for name, breakWatch := range map[string]func(http.ResponseWriter){
		"reset": func(w http.ResponseWriter) {
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		},
		"closed":  func(http.ResponseWriter) {},
		"garbled": func(w http.ResponseWriter) { _, _ = w.Write([]byte("<html>")) },
		"expired": func(w http.ResponseWriter) {
			_, _ = w.Write([]byte(`{"type":"ERROR",
				"object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.fault = func(w http.ResponseWriter, request *http.Request, _ http.Handler) bool {
				// Only a fresh list fixes the watch, as with an expired resourceVersion.
				broken := isWatch(request) && r.reads.Load() == 0
				if broken {
					w.Header().Set("Content-Type", "application/json")
					breakWatch(w)
				}
				return broken
			}
			outcomes := r.start(t.Context(), r.create("a"))
			r.await(r.watching)
			r.setReady("a", isTrue)
			r.wantEarly(outcomes()...)
		})
	}
}

func TestAllSurvivesOutageLongerThanRequestTimeout(t *testing.T) {
	r := newRig(t)
	target := r.create("a")
	r.setReady("a", isTrue)
	back := time.Now().Add(r.Client.RequestTimeout() + time.Second)
	r.fault = func(w http.ResponseWriter, _ *http.Request, _ http.Handler) bool {
		down := time.Now().Before(back)
		if down {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return down
	}
	r.wantEarly(r.All(t.Context(), []Target{target})...)
}

func TestWaitOutageIsNotAbsence(t *testing.T) {
	r := newRig(t)
	r.fault = func(w http.ResponseWriter, _ *http.Request, _ http.Handler) bool {
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	}
	r.Goal = Goal{Absent: true}
	r.Timeout = 0
	_, err := r.One(t.Context(), r.create("a"))
	r.wantError(err, `"Service" "a": Timed out waiting on resource: when last seen`)
	r.Goal = Goal{}
	_, err = r.Selected(t.Context(), query.Selection{Resource: services, Namespace: r.namespace})
	if err == nil {
		t.Error("a 503 passed for an empty selection")
	}
}

func TestAllPollsWhenWatchForbidden(t *testing.T) {
	for name, forbidden := range map[string]func(*http.Request) bool{
		"list and get": isWatch,
		"get only":     func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/services") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Poll = 0
			polled := make(chan struct{}, 1000)
			r.fault = func(w http.ResponseWriter, request *http.Request, server http.Handler) bool {
				if forbidden(request) {
					w.WriteHeader(http.StatusForbidden)
				} else {
					server.ServeHTTP(w, request)
					polled <- struct{}{}
				}
				return true
			}
			outcomes := r.start(t.Context(), r.create("a"))
			for range 3 {
				r.await(polled)
			}
			r.setReady("a", isTrue)
			r.wantEarly(outcomes()...)
			if r.watches.Load() != 1 {
				t.Errorf("asked %d times for a watch", r.watches.Load())
			}
		})
	}
}

func TestOneFailsWhenReadForbidden(t *testing.T) {
	r := newRig(t)
	r.fault = func(w http.ResponseWriter, _ *http.Request, _ http.Handler) bool {
		w.WriteHeader(http.StatusForbidden)
		return true
	}
	_, err := r.One(t.Context(), r.create("a"))
	r.wantError(err, `"Service" "a": Failed waiting on resource`)
}

// selectInBackground returns once the wait is watching, and gives a function for its objects.
func (r *rig) selectInBackground(name string) func() []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	ended := make(chan error, 1)
	go func() {
		var err error
		objects, err = r.Selected(r.t.Context(), query.Selection{Resource: services, Namespace: r.namespace, Name: name})
		ended <- err
	}()
	r.await(r.watching)
	return func() []*unstructured.Unstructured {
		r.must(<-ended)
		return objects
	}
}

func TestSelectedWaitsForRecreatedObject(t *testing.T) {
	r := newRig(t)
	r.create("a")
	objects := r.selectInBackground("a")
	r.remove("a")
	successor := r.create("a")
	r.setReady("a", isTrue)
	if got := objects(); len(got) != 1 || got[0].GetUID() != successor.Known.GetUID() {
		t.Errorf("got %v", got)
	}
}

func TestSelectedIncludesLateObjects(t *testing.T) {
	r := newRig(t)
	objects := r.selectInBackground("")
	r.create("a")
	r.create("b")
	r.setReady("a", isTrue)
	r.setReady("b", isTrue)
	if got := objects(); len(got) != 2 {
		t.Errorf("got %v", got)
	}
}
