package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const timedOut = "within 30s (request_timeout)"

// TestLimiterSlowLink sends requests over a link that delivers one response at a time, so the last waits far longer than the timeout.
func TestLimiterSlowLink(t *testing.T) {
	for name, c := range map[string]struct {
		requests, size int
		// gap is the time between two requests, and perByte the time that the link takes for a byte.
		gap, perByte time.Duration
		// lastFirst makes the server respond in the opposite order to the requests.
		lastFirst bool
	}{
		"long responses in order":         {requests: 4, size: 100, gap: 10 * time.Second, perByte: time.Second},
		"long responses in reverse order": {requests: 4, size: 100, gap: time.Second, perByte: time.Second, lastFirst: true},
		"responses of one read each":      {requests: 32, size: 1, gap: time.Millisecond, perByte: 4 * time.Second},
		"more requests than slots":        {requests: 100, size: 10, gap: time.Millisecond, perByte: time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				allSent := time.Now().Add(time.Duration(c.requests) * c.gap)
				transfer := time.Duration(c.size) * c.perByte
				start := time.Now()
				var arrived atomic.Int32
				client := newTestClient(t, func(request *http.Request) (*http.Response, error) {
					position := int(arrived.Add(1)) - 1
					turn := start.Add(time.Duration(position) * transfer)
					if c.lastFirst {
						turn = allSent.Add(time.Duration(c.requests-1-position) * transfer)
					}
					if err := wait(request, time.Until(turn)); err != nil {
						return nil, err
					}
					return respondSlowly(request, c.size, c.perByte), nil
				})
				var all sync.WaitGroup
				for range c.requests {
					all.Go(func() {
						got := get(t.Context(), client, podsPath)
						wantEqual(t, "error", got.err, nil)
						wantEqual(t, "size", len(got.body), c.size)
					})
					time.Sleep(c.gap)
				}
				all.Wait()
				wantEqual(t, "requests", int(arrived.Load()), c.requests)
			})
		})
	}
}

func TestLimiterStalledRequestTimesOutAmidOtherTraffic(t *testing.T) {
	for name, c := range map[string]struct {
		// Another request starts every second, without end. Its response takes size seconds.
		size int
		want time.Duration
	}{
		// The last request that counts starts 4 seconds after the stalled one.
		"fast responses": {size: 0, want: 4*time.Second + testTimeout},
		"slow responses": {size: 20, want: 24*time.Second + testTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := newTestClient(t, func(request *http.Request) (*http.Response, error) {
					if request.URL.Path == "/stalled" {
						return stall(request)
					}
					return respondSlowly(request, c.size, time.Second), nil
				})
				ctx, stop := context.WithCancel(t.Context())
				var others sync.WaitGroup
				others.Go(func() {
					for ctx.Err() == nil {
						others.Go(func() { get(ctx, client, podsPath) })
						time.Sleep(time.Second)
					}
				})
				got := get(t.Context(), client, "/stalled")
				stop()
				others.Wait()
				wantError(t, got.err, timedOut)
				wantEqual(t, "time", got.took, c.want)
			})
		})
	}
}

func TestLimiterWatchEventsDoNotExtendOtherRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := newTestClient(t, func(request *http.Request) (*http.Response, error) {
			if request.URL.Path == "/stalled" {
				return stall(request)
			}
			return respondSlowly(request, 1000, time.Second), nil
		})
		var watch sync.WaitGroup
		watch.Go(func() { get(t.Context(), client, podsPath+"?watch=true") })
		got := get(t.Context(), client, "/stalled")
		watch.Wait()
		wantError(t, got.err, timedOut)
		wantEqual(t, "time", got.took, testTimeout)
	})
}

func TestLimiterUnresponsiveServerFailsQueuedRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent atomic.Int32
		client := newTestClient(t, func(request *http.Request) (*http.Response, error) {
			sent.Add(1)
			return stall(request)
		})
		var all sync.WaitGroup
		for range 10 * slots {
			all.Go(func() {
				got := get(t.Context(), client, podsPath)
				wantError(t, got.err, timedOut)
				wantEqual(t, "time", got.took, testTimeout)
			})
		}
		all.Wait()
		wantEqual(t, "requests sent", sent.Load(), slots)
	})
}

func TestLimiterWeighsRequestsByBodySize(t *testing.T) {
	for name, c := range map[string]struct{ size, wantInFlight int }{
		"empty":             {size: 0, wantInFlight: 32},
		"just under 32 KiB": {size: 32<<10 - 1, wantInFlight: 32},
		"32 KiB":            {size: 32 << 10, wantInFlight: 16},
		"1 MiB":             {size: 1 << 20, wantInFlight: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var sent atomic.Int32
				client := newTestClient(t, func(request *http.Request) (*http.Response, error) {
					sent.Add(1)
					return respond(http.StatusOK, ""), wait(request, 20*time.Second)
				})
				body := strings.Repeat("x", c.size)
				var all sync.WaitGroup
				for range 3 * c.wantInFlight {
					all.Go(func() { wantEqual(t, "error", do(t.Context(), client, http.MethodPost, podsPath, body).err, nil) })
				}
				synctest.Wait()
				wantEqual(t, "requests in flight", int(sent.Load()), c.wantInFlight)
				// The last third queue for longer than the timeout, and still succeed.
				all.Wait()
			})
		})
	}
}

func TestLimiterCancelledWhileQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := newTestClient(t, stall)
		var all sync.WaitGroup
		for range slots {
			all.Go(func() { get(t.Context(), client, podsPath) })
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		got := do(ctx, client, http.MethodPost, podsPath, "{}")
		all.Wait()
		wantEqual(t, "cancelled", errors.Is(got.err, context.DeadlineExceeded), true)
		wantEqual(t, "lost", IsLost(got.err), false)
		wantEqual(t, "time", got.took, time.Second)
	})
}

func TestIdleTimeout(t *testing.T) {
	slowly := func(size int, delay time.Duration) fakeServer {
		return func(request *http.Request) (*http.Response, error) { return respondSlowly(request, size, delay), nil }
	}
	slowUpload := func(request *http.Request) (*http.Response, error) {
		for {
			if _, err := request.Body.Read(make([]byte, 1)); errors.Is(err, io.EOF) {
				return respond(http.StatusOK, ""), nil
			}
			if err := wait(request, 20*time.Second); err != nil {
				return nil, err
			}
		}
	}
	for name, c := range map[string]struct {
		query, body string
		server      fakeServer
		wantTimeout bool
		wantTime    time.Duration
	}{
		"no response":                 {server: stall, wantTimeout: true, wantTime: testTimeout},
		"headers and no body":         {server: slowly(1, time.Hour), wantTimeout: true, wantTime: testTimeout},
		"a body that keeps arriving":  {server: slowly(3, 20*time.Second), wantTime: time.Minute},
		"an upload that keeps moving": {body: "abc", server: slowUpload, wantTime: time.Minute},
		"a watch with no response":    {query: "?watch=true", server: stall, wantTimeout: true, wantTime: testTimeout},
		"a quiet watch":               {query: "?watch=true", server: slowly(1, time.Hour), wantTime: time.Hour},
		"a quiet log":                 {query: "?follow=true", server: slowly(1, time.Hour), wantTime: time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got := do(t.Context(), newTestClient(t, c.server), http.MethodGet, podsPath+c.query, c.body)
				if c.wantTimeout {
					wantError(t, got.err, timedOut)
				} else {
					wantEqual(t, "error", got.err, nil)
				}
				wantEqual(t, "time", got.took, c.wantTime)
			})
		})
	}
}
