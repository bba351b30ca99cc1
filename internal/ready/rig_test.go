//go:build integration

package ready

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/cluster"
	"kubeplay/tests/rig/testcluster"
)

// Services stand in for any object here: they have conditions, and no controller writes them.
var services = cluster.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("services"), Kind: "Service", Namespaced: true}

// rig is a namespace of the real cluster, and a Waiter that reaches it through a proxy.
// The Waiter never polls and hardly times out, so only a watch can end its waits.
type rig struct {
	Waiter
	t              *testing.T
	admin          *cluster.Client
	namespace      string
	reads, watches atomic.Int32
	// watching receives a value for each watch that is passed on.
	watching chan struct{}
	// fault may respond to a request itself, and then returns true.
	fault func(w http.ResponseWriter, r *http.Request, server http.Handler) bool
}

func isWatch(r *http.Request) bool { return r.URL.Query().Has("watch") }

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, namespace: testcluster.Namespace(t), watching: make(chan struct{}, 100)}
	r.fault = func(http.ResponseWriter, *http.Request, http.Handler) bool { return false }
	front := testcluster.Front(t, func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if isWatch(request) {
			r.watches.Add(1)
		} else {
			r.reads.Add(1)
		}
		if r.fault(w, request, server) {
			return
		}
		if isWatch(request) {
			r.watching <- struct{}{}
		}
		server.ServeHTTP(w, request)
	})
	var err error
	r.admin, err = cluster.NewPool().Connect(t.Context(), cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}})
	r.must(err)
	r.Waiter = Waiter{Goal: Goal{Condition: &Condition{Type: "Ready"}}, Timeout: time.Minute, Poll: time.Hour}
	r.Client, err = cluster.NewPool().Connect(t.Context(), cluster.Options{Host: front, APIKey: "unused", RequestTimeout: 2 * time.Second})
	r.must(err)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) create(name string) Target {
	r.t.Helper()
	service := object(r.t, fmt.Sprintf("apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {clusterIP: None}", name))
	created, err := r.admin.Objects(services, r.namespace).Create(r.t.Context(), service, metav1.CreateOptions{})
	r.must(err)
	return Target{Resource: services, Namespace: r.namespace, Name: name, Known: created}
}

func (r *rig) setReady(name, status string) Target {
	r.t.Helper()
	patch := fmt.Appendf(nil, `{"status":{"conditions":[
		{"type":"Ready","status":%q,"reason":"Test","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`, status)
	objects := r.admin.Objects(services, r.namespace)
	patched, err := objects.Patch(r.t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	r.must(err)
	return Target{Resource: services, Namespace: r.namespace, Name: name, Known: patched}
}

func (r *rig) remove(name string) {
	r.t.Helper()
	r.must(r.admin.Objects(services, r.namespace).Delete(r.t.Context(), name, metav1.DeleteOptions{}))
}

// start begins a wait. The function that it returns gives the outcomes.
func (r *rig) start(ctx context.Context, targets ...Target) func() []Outcome {
	outcomes := make(chan []Outcome, 1)
	go func() { outcomes <- r.All(ctx, targets) }()
	return func() []Outcome { return <-outcomes }
}

func (r *rig) await(signal <-chan struct{}) {
	r.t.Helper()
	select {
	case <-signal:
	case <-time.After(time.Minute):
		r.t.Fatal("the expected request never came")
	}
}

// wantEarly checks that each wait succeeded before its first watch expired, and so not through the final read.
func (r *rig) wantEarly(outcomes ...Outcome) {
	r.t.Helper()
	for _, outcome := range outcomes {
		if outcome.Err != nil || outcome.Duration >= watchLifetime {
			r.t.Errorf("the wait ended after %s with %v", outcome.Duration, outcome.Err)
		}
	}
}

func (r *rig) wantError(err error, start string) {
	r.t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), start) {
		r.t.Fatalf("got %v, want an error that starts %q", err, start)
	}
}
