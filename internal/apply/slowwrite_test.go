//go:build integration

package apply_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

func isWrite(r *http.Request) bool { return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") }

func TestRunSlowWriteIsSentOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		limit time.Duration
		fault testfaults.Fault
	}{
		"a slow webhook": {time.Minute, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			time.Sleep(6 * time.Second)
			server.ServeHTTP(w, r)
		}},
		"an response that never comes": {5 * time.Second, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			testfaults.ServeWithoutResponse(r, server)
			testfaults.Stall(w, r, server)
		}},
		"a gateway that gives up before the server": {time.Minute, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			body, _ := io.ReadAll(r.Body)
			late := r.Clone(context.WithoutCancel(r.Context()))
			late.Body = io.NopCloser(bytes.NewReader(body))
			time.AfterFunc(5*time.Second, func() { server.ServeHTTP(httptest.NewRecorder(), late) })
			time.Sleep(4 * time.Second)
			w.WriteHeader(http.StatusGatewayTimeout)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			namespace := testcluster.Namespace(t)
			var writes atomic.Int32
			host := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if isWrite(r) {
					writes.Add(1)
					c.fault(w, r, server)
				} else {
					server.ServeHTTP(w, r)
				}
			})
			client := connect(t, cluster.Options{Host: host, APIKey: "dummy", RequestTimeout: c.limit})
			applier := &apply.Applier{Client: client, State: apply.Present}
			for _, colour := range []string{"red", "blue"} {
				if outcome := runOne(t, applier, service(namespace, colour)); !outcome.Changed || writes.Swap(0) != 1 {
					t.Errorf("%s: want one write and a change, got %+v", colour, outcome)
				}
			}
		})
	}
}

func TestRunLostWriteFailsAsUncertain(t *testing.T) {
	t.Parallel()
	var writes atomic.Int32
	host := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if isWrite(r) {
			writes.Add(1)
			testfaults.Stall(w, r, server)
		}
		server.ServeHTTP(w, r)
	})
	client := connect(t, cluster.Options{Host: host, APIKey: "dummy", RequestTimeout: 5 * time.Second})
	applier := &apply.Applier{Client: client, State: apply.Present}
	outcome := applier.Run(t.Context(), []*unstructured.Unstructured{service(testcluster.Namespace(t), "red")})[0]
	if outcome.Err == nil || !strings.Contains(outcome.Err.Error(), "may have acted") || writes.Load() != 1 {
		t.Errorf("got %d writes, and %v", writes.Load(), outcome.Err)
	}
}
