//go:build integration && !nopods

package tests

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

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

func TestAnEvictedJobNamesTheEvictionAndKeepsItsLog(t *testing.T) {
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
	run := play{Vars: map[string]any{"ns": namespace, "front": front}, Text: `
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
`}.start(t)
	select {
	case <-resumed:
	case <-run.done:
		t.Fatalf("the log was never resumed:\n%s", run.output())
	}
	pods := kubernetes.NewForConfigOrDie(testfaults.Admin(t)).CoreV1().Pods(namespace)
	list, err := pods.List(t.Context(), metav1.ListOptions{})
	testfaults.Must(t, err)
	testfaults.Must(t, pods.EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: list.Items[0].Name, Namespace: namespace}}))
	output, code := run.wait(t)
	if code != 0 || strings.Contains(output, "WARNING") {
		t.Errorf("status %d:\n%s", code, output)
	}
}
