//go:build integration && !nopods

package pods

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

func TestJobEvictionIsReportedWithLog(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	// The first stream of the log breaks after a moment.
	var streams atomic.Int32
	resumed := make(chan struct{})
	noteResumed := sync.OnceFunc(func() { close(resumed) })
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/log") && streams.Add(1) == 1 {
			ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
			defer cancel()
			r = r.WithContext(ctx)
		} else if r.URL.Query().Has("sinceTime") {
			noteResumed()
		}
		cluster.ServeHTTP(w, r)
	})
	run := e2e.Play{Vars: map[string]any{"ns": namespace, "front": front}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.k8s_job:
        namespace: "{{ ns }}"
        host: "{{ front }}"
        api_key: dummy
        image: registry.test/busybox:1
        argv: [sh, -c, "trap 'echo stopping; exit 9' TERM; echo working; sleep 600 & wait"]
      register: job
      failed_when: "'was evicted' not in job.msg or job.log_lines != ['working', 'stopping'] or job.rc != 9"
`}.Start(t)
	select {
	case <-resumed:
	case <-run.Done:
		t.Fatalf("the log was never resumed:\n%s", run.Output())
	}
	pods := kubernetes.NewForConfigOrDie(testfaults.Admin(t)).CoreV1().Pods(namespace)
	list, err := pods.List(t.Context(), metav1.ListOptions{})
	testfaults.Must(t, err)
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: list.Items[0].Name, Namespace: namespace}}
	testfaults.Must(t, pods.EvictV1(t.Context(), eviction))
	output, code := run.Wait(t)
	if code != 0 || strings.Contains(output, "WARNING") {
		t.Errorf("status %d:\n%s", code, output)
	}
}

func TestJobSurvivesLostResponseAndIsDeletedOnInterrupt(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	var creates atomic.Int32
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/jobs") && creates.Add(1) == 1 {
			testfaults.LoseResponse(w, r, cluster)
		}
		cluster.ServeHTTP(w, r)
	})
	run := e2e.Play{Vars: map[string]any{"ns": namespace, "front": front}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.k8s_job:
        {namespace: "{{ ns }}", host: "{{ front }}", api_key: dummy, image: "registry.test/busybox:1", argv: [sleep, "600"]}
`}.Start(t)
	run.Await(t, "1 active")
	jobs := func() int {
		list, err := kubernetes.NewForConfigOrDie(testfaults.Admin(t)).BatchV1().Jobs(namespace).List(t.Context(), metav1.ListOptions{})
		testfaults.Must(t, err)
		return len(list.Items)
	}
	if jobs() != 1 || creates.Load() != 1 {
		t.Errorf("%d creates made %d Jobs", creates.Load(), jobs())
	}
	run.Interrupt(t)
	if !e2e.Eventually(time.Minute, func() bool { return jobs() == 0 }) {
		t.Fatal("the Job is still there")
	}
}
