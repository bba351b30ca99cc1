package node

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/cluster"
)

// fakeCluster is an API server with the one node "a". It ignores field selectors, as a caching proxy may.
type fakeCluster struct {
	mu   sync.Mutex
	node corev1.Node
	pods []corev1.Pod
	// latePods are added when the node is first patched.
	latePods []corev1.Pod
	// rejections holds the status codes for the first evictions.
	rejections []int
	// evictions holds the UID precondition of each eviction.
	evictions []string
}

// start serves the cluster until the test ends, and returns its node.
func (f *fakeCluster) start(t *testing.T) Node {
	t.Helper()
	mux := http.NewServeMux()
	handle := func(pattern string, respond func(*http.Request) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			f.mu.Lock()
			defer f.mu.Unlock()
			response := respond(r)
			w.Header().Set("Content-Type", "application/json")
			if status, ok := response.(metav1.Status); ok {
				w.WriteHeader(int(status.Code))
			}
			_ = json.NewEncoder(w).Encode(response)
		})
	}
	handle("GET /api/v1/nodes/a", func(*http.Request) any { return f.node })
	handle("PATCH /api/v1/nodes/a", f.patchNode)
	handle("GET /api/v1/pods", func(*http.Request) any { return corev1.PodList{Items: f.pods} })
	handle("GET /api/v1/namespaces/shop/pods/{name}", func(*http.Request) any { return f.pods[0] })
	handle("POST /api/v1/namespaces/shop/pods/{name}/eviction", f.evict)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy"})
	if err != nil {
		t.Fatal(err)
	}
	return Node{Client: client, Name: "a"}
}

func (f *fakeCluster) patchNode(r *http.Request) any {
	var patch struct{ Spec map[string]json.RawMessage }
	_ = json.NewDecoder(r.Body).Decode(&patch)
	if taints, found := patch.Spec["taints"]; found {
		f.node.Spec.Taints = nil
		_ = json.Unmarshal(taints, &f.node.Spec.Taints)
	}
	if unschedulable, found := patch.Spec["unschedulable"]; found {
		_ = json.Unmarshal(unschedulable, &f.node.Spec.Unschedulable)
	}
	f.pods = append(f.pods, f.latePods...)
	f.latePods = nil
	return f.node
}

func (f *fakeCluster) evict(r *http.Request) any {
	var eviction policyv1.Eviction
	_ = json.NewDecoder(r.Body).Decode(&eviction)
	f.evictions = append(f.evictions, string(*eviction.DeleteOptions.Preconditions.UID))
	status := metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess, Code: 201}
	if len(f.rejections) > 0 {
		status.Status = metav1.StatusFailure
		status.Code = int32(f.rejections[0])
		f.rejections = f.rejections[1:]
		return status
	}
	f.pods = slices.DeleteFunc(f.pods, func(pod corev1.Pod) bool { return pod.Name == eviction.Name })
	return status
}

func TestCordonReportsOnlyARealChange(t *testing.T) {
	node := new(fakeCluster).start(t)
	for _, want := range []bool{true, false} {
		change, err := node.Cordon(t.Context(), true)
		if err != nil || change.Changed() != want || !change.After.Spec.Unschedulable {
			t.Errorf("got changed %t, %v; want changed %t", change.Changed(), err, want)
		}
	}
}
