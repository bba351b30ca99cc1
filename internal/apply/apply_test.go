//go:build integration

package apply_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/tests/rig/testcluster"
)

func connect(t *testing.T, options cluster.Options) *cluster.Client {
	t.Helper()
	client, err := cluster.NewPool().Connect(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// direct returns an administrator's client for the test cluster.
func direct(t *testing.T) *cluster.Client {
	t.Helper()
	return connect(t, cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}})
}

// through returns a client whose requests reach the real cluster only as the fault lets them.
func through(t *testing.T, fault func(w http.ResponseWriter, r *http.Request, cluster http.Handler)) *cluster.Client {
	t.Helper()
	return connect(t, cluster.Options{Host: testcluster.Front(t, fault), APIKey: "dummy"})
}

// service returns the Service web, with the colour as a label.
func service(namespace, colour string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Service",
		"metadata": map[string]any{"name": "web", "namespace": namespace, "labels": map[string]any{"colour": colour}},
		"spec": map[string]any{
			"type":                          "LoadBalancer",
			"allocateLoadBalancerNodePorts": false,
			"ports":                         []any{map[string]any{"port": int64(80)}},
		},
	}}
}

// runOne applies one object, and ends the test if that fails.
func runOne(t *testing.T, applier *apply.Applier, object *unstructured.Unstructured) *apply.Change {
	t.Helper()
	outcome := applier.Run(t.Context(), []*unstructured.Unstructured{object})[0]
	if outcome.Err != nil {
		t.Fatal(outcome.Err)
	}
	return outcome
}

func TestMergeDoesNotFallBackAfter503(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	var failures atomic.Int32
	client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Header.Get("Content-Type") == string(types.MergePatchType) {
			t.Error("a merge patch was sent")
		}
		if r.Method == http.MethodPatch && failures.Add(1) <= 2 {
			http.Error(w, "later", http.StatusServiceUnavailable)
			return
		}
		cluster.ServeHTTP(w, r)
	})
	applier := &apply.Applier{Client: client, State: apply.Present}
	runOne(t, applier, service(namespace, "red"))
	if outcome := runOne(t, applier, service(namespace, "blue")); !outcome.Changed {
		t.Error("the patch was not sent again")
	}
}

func TestRunLostResponseCountsAsChanged(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	var dropNext atomic.Bool
	client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method != http.MethodGet && dropNext.Swap(false) {
			cluster.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		cluster.ServeHTTP(w, r)
	})
	for _, step := range []struct {
		state          apply.State
		colour, method string
	}{{apply.Present, "red", "create"}, {apply.Present, "blue", "update"}, {apply.Absent, "blue", "delete"}} {
		dropNext.Store(true)
		outcome := runOne(t, &apply.Applier{Client: client, State: step.state}, service(namespace, step.colour))
		if !outcome.Changed || outcome.Action != apply.Action(step.method) {
			t.Errorf("want a changed %s, got changed=%v method=%s", apply.Action(step.method), outcome.Changed, outcome.Action)
		}
	}
}

func TestRunConcurrentWriteIsNoChange(t *testing.T) {
	t.Parallel()
	for name, other := range map[string]struct {
		patch       string
		subresource []string
		times       int32
	}{
		"an annotation, twice": {`{"metadata":{"annotations":{"seen":"%d"}}}`, nil, 2},
		"a status, constantly": {`{"status":{"loadBalancer":{"ingress":[{"hostname":"lb-%d"}]}}}`, []string{"status"}, 1000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			namespace := testcluster.Namespace(t)
			admin := direct(t)
			var writes atomic.Int32
			client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
				if r.Method == http.MethodPatch && writes.Add(1) <= other.times {
					services := admin.Typed().CoreV1().Services(namespace)
					_, err := services.Patch(context.WithoutCancel(r.Context()), "web", types.MergePatchType,
						fmt.Appendf(nil, other.patch, writes.Load()), metav1.PatchOptions{}, other.subresource...)
					if err != nil {
						t.Error(err)
					}
				}
				cluster.ServeHTTP(w, r)
			})
			applier := &apply.Applier{Client: client, State: apply.Present}
			runOne(t, applier, service(namespace, "red"))
			if runOne(t, applier, service(namespace, "red")).Changed {
				t.Error("someone else's write was reported as ours")
			}
		})
	}
}

func TestRunConcurrentCreatesGiveOneChange(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	client := direct(t)
	var changes atomic.Int32
	var tasks sync.WaitGroup
	for range 8 {
		tasks.Go(func() {
			applier := &apply.Applier{Client: client, State: apply.Present}
			outcome := applier.Run(t.Context(), []*unstructured.Unstructured{service(namespace, "red")})[0]
			if outcome.Err != nil {
				t.Error(outcome.Err)
			} else if outcome.Changed {
				changes.Add(1)
			}
		})
	}
	tasks.Wait()
	if changes.Load() != 1 {
		t.Errorf("want one change, got %d", changes.Load())
	}
}

func TestRunUnchangedObjectsSendNoWrite(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	var writes atomic.Int32
	client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") {
			writes.Add(1)
		}
		cluster.ServeHTTP(w, r)
	})
	objects := make([]*unstructured.Unstructured, 5)
	for i := range objects {
		objects[i] = service(namespace, "red")
		objects[i].SetName(fmt.Sprint("web-", i))
	}
	for range 2 {
		(&apply.Applier{Client: client, State: apply.Present}).Run(t.Context(), objects)
	}
	if got := writes.Load(); got != 5 {
		t.Errorf("want the five creates alone, got %d writes", got)
	}
}
