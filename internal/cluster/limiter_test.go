//go:build integration

package cluster

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kubeplay/internal/base/notice"
	"kubeplay/tests/rig/testfaults"
)

// slots is the limit on small requests in flight that docs/authentication.md states.
const slots = 32

func TestIdleTimeoutAllowsSlowResponse(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		cluster.ServeHTTP(testfaults.Trickle(w, 5*time.Second), r)
	})
	options := through(front)
	options.RequestTimeout = 2 * time.Second
	body, err := get(t.Context(), connect(t, newPool(t), options), "/api/v1/namespaces/default")
	must(t, err)
	wantText(t, body, `"phase":"Active"`)
	want(t, "requests", front.Count("/default"), 1)
}

func TestLimiterBoundsRequestsInFlight(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ size, requests, most int }{
		"small bodies": {size: 10, requests: 8 * slots, most: slots},
		"large bodies": {size: 1 << 20, requests: 8, most: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var inFlight atomic.Int32
			front := testfaults.NewFront(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
				if count := int(inFlight.Add(1)); count > c.most {
					t.Errorf("%d requests are in flight", count)
				}
				_, _ = io.Copy(io.Discard, r.Body)
				time.Sleep(700 * time.Millisecond)
				inFlight.Add(-1)
			})
			options := through(front)
			options.RequestTimeout = 4 * time.Second
			client := connect(t, newPool(t), options).Typed().CoreV1().RESTClient()
			var all sync.WaitGroup
			for range c.requests {
				all.Go(func() {
					if err := client.Post().AbsPath("/api/v1/things").Body(make([]byte, c.size)).Do(t.Context()).Error(); err != nil {
						t.Error(err)
					}
				})
			}
			all.Wait()
			want(t, "requests", front.Count("/things"), c.requests)
		})
	}
}

func TestLimiterUnresponsiveServerFailsQueuedRequests(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, testfaults.Stall)
	options := through(front)
	options.RequestTimeout = 2 * time.Second
	client := connect(t, newPool(t), options)
	var all sync.WaitGroup
	for range 10 * slots {
		all.Go(func() {
			if _, err := get(t.Context(), client, "/api"); err == nil || !strings.Contains(err.Error(), "2s (request_timeout)") {
				t.Errorf("got %v", err)
			}
		})
	}
	all.Wait()
	if sent := front.Count("/api"); sent > 3*slots {
		t.Errorf("%d requests waited out the limit in turn", sent)
	}
}

func TestTraceMarksRetriesAndOmitsQuery(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	front := testfaults.NewFront(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if calls.Add(1) == 1 {
			testfaults.Reject(w, http.StatusServiceUnavailable, "later")
		}
	})
	var lines []string
	ctx := notice.With(t.Context(), &notice.Log{OnTrace: func(line string) { lines = append(lines, line) }})
	client, err := newPool(t).Connect(ctx, through(front))
	must(t, err)
	must(t, client.Typed().CoreV1().RESTClient().Post().RequestURI("/api/v1/things?dryRun=All&hush=1").Body([]byte("hush")).Do(ctx).Error())
	want(t, "lines", len(lines), 3)
	wantText(t, lines[0], "server "+front.URL)
	wantText(t, lines[1], "POST /api/v1/things 503 ", "(dry run)")
	wantText(t, lines[2], "POST /api/v1/things 200 ", "(dry run) (retry)")
	if trace := strings.Join(lines, ""); strings.Contains(trace, "hush") || strings.Contains(trace, "any-token") {
		t.Errorf("the trace shows a body, a query or a token: %s", trace)
	}
}
