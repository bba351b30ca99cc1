package job

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/cluster"
)

// serveEndedJob starts an API server that has the Job, and one pod of it that exited with code and logged "done".
// The first failedLists lists of pods are forbidden. It returns a client, and the count of those lists.
func serveEndedJob(t *testing.T, job *unstructured.Unstructured, code, failedLists int32) (*cluster.Client, *atomic.Int32) {
	t.Helper()
	pod := podOf(exited("main", code, 1))
	pod.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	pod.Name = "task-1"
	pod.OwnerReferences = []metav1.OwnerReference{{UID: job.GetUID(), Controller: new(true)}}
	pod.Status.Phase = corev1.PodSucceeded
	if code != 0 {
		pod.Status.Phase = corev1.PodFailed
	}
	var lists atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/api/v1/namespaces/shop/pods":
			if lists.Add(1) <= failedLists {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": "v1", "kind": "PodList", "items": []any{pod}})
		case "/api/v1/namespaces/shop/pods/task-1/log":
			_, _ = io.WriteString(w, stamped(0, "done\n"))
		case "/apis/batch/v1/namespaces/shop/jobs":
			_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": "batch/v1", "kind": "JobList", "items": []any{job}})
		case "/apis/batch/v1/namespaces/shop/jobs/task":
			_ = json.NewEncoder(w).Encode(job)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy"})
	if err != nil {
		t.Fatal(err)
	}
	return client, &lists
}

// The tracker's watch is not started, so the outcome can come only from a list.
func TestCollectOutcomeListsPodsOnce(t *testing.T) {
	jobs := cluster.Resource{GroupVersionResource: batchv1.SchemeGroupVersion.WithResource("jobs"), Kind: "Job", Namespaced: true}
	for name, c := range map[string]struct {
		condition, err    string
		code, failedLists int32
	}{
		"the Job succeeds":     {condition: "Complete"},
		"the Job fails":        {condition: "Failed", code: 3, err: "exit code 3"},
		"the first list fails": {condition: "Failed", code: 3, failedLists: 1, err: "Failed waiting"},
	} {
		t.Run(name, func(t *testing.T) {
			job := objectOf(t, `
apiVersion: batch/v1
kind: Job
metadata: {namespace: shop, name: task, uid: task, resourceVersion: "7"}
spec: {selector: {matchLabels: {job: task}}}
status: {conditions: [{type: `+c.condition+`, status: "True"}]}`)
			client, lists := serveEndedJob(t, job, c.code, c.failedLists)
			runner := Runner{Client: client, Timeout: time.Minute, Keep: true}

			outcome, err := runner.collectOutcome(t.Context(), jobs, newTracker(t.Context(), client, job, job))
			if (err != nil) != (c.err != "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("got the error %v, want %q", err, c.err)
			}
			if outcome.Pod != "task-1" || outcome.Code == nil || *outcome.Code != c.code || string(outcome.Log) != "done\n" {
				t.Errorf("got the outcome %+v", outcome)
			}
			if c.failedLists == 0 && lists.Load() != 1 {
				t.Errorf("the pods were listed %d times", lists.Load())
			}
		})
	}
}
