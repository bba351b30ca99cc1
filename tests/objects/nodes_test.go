//go:build integration

package objects

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

func TestTaintConcurrentChanges(t *testing.T) {
	t.Parallel()
	client, name := e2e.FakeNode(t)
	var writes atomic.Int32
	// The proxy holds back the first patch until the second arrives, so both forks patch the same version of the node.
	bothHaveRead := make(chan struct{})
	host := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPatch {
			if writes.Add(1) == 2 {
				close(bothHaveRead)
			}
			select {
			case <-bothHaveRead:
			case <-r.Context().Done():
			}
		}
		server.ServeHTTP(w, r)
	})
	e2e.Play{Inventory: "one\ntwo\n", Args: []string{"--forks=2"}, Vars: map[string]any{"ns": name, "front": host}, Text: `
- hosts: all
  connection: local
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_taint:
        {host: "{{ front }}", name: "{{ ns }}", taints: [{key: "{{ inventory_hostname }}", effect: NoSchedule}]}
`}.Pass(t)
	node, err := client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
	testfaults.Must(t, err)
	e2e.WantText(t, node.Spec.String(), "Key:one,", "Key:two,")
}

func TestDrainWithDisruptionBudgetAndLostResponses(t *testing.T) {
	t.Parallel()
	client, name := e2e.FakeNode(t)
	pods := client.CoreV1().Pods(name)
	for _, pod := range []string{"guarded", "loose"} {
		_, err := pods.Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: pod, Labels: map[string]string{"app": pod}},
			Spec:       corev1.PodSpec{NodeName: name, Containers: []corev1.Container{{Name: "main", Image: "registry.test/busybox:1"}}},
		}, metav1.CreateOptions{})
		testfaults.Must(t, err)
	}
	// A disruption budget does not protect a pending pod.
	running := []byte(`{"status":{"phase":"Running"}}`)
	_, err := pods.Patch(t.Context(), "guarded", types.MergePatchType, running, metav1.PatchOptions{}, "status")
	testfaults.Must(t, err)
	one := intstr.FromInt32(1)
	_, err = client.PolicyV1().PodDisruptionBudgets(name).Create(t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "keep-one"},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: &one,
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{"app": "guarded"}},
		},
	}, metav1.CreateOptions{})
	testfaults.Must(t, err)

	var cordons atomic.Int32
	host := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/loose/eviction") || (r.Method == http.MethodPatch && cordons.Add(1) == 1) {
			testfaults.LoseResponse(w, r, server)
			return
		}
		server.ServeHTTP(w, r)
	})
	e2e.Play{Limit: 90 * time.Second, Vars: map[string]any{"ns": name, "front": host}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_drain:
        host: "{{ front }}"
        name: "{{ ns }}"
        delete_options: {force: true, terminate_grace_period: 0, wait_timeout: 1}
      register: held
      ignore_errors: true
    - kubernetes.core.k8s_drain: {name: "{{ ns }}", delete_options: {force: true, terminate_grace_period: 0, disable_eviction: true}}
      register: deleted
    - assert:
        that:
          - held is failed and held is changed
          - "'/guarded' in held.msg and 'keep-one' in held.msg and '/loose' not in held.msg"
          - held.result == 'node ' ~ ns ~ ' marked unschedulable. 1 Pod(s) deleted from node.'
          - deleted.result == 'node ' ~ ns ~ ' already marked unschedulable. 1 Pod(s) deleted from node.'
`}.Pass(t)
}

func TestDrainSkipsDaemonSetAndUnselectedPods(t *testing.T) {
	t.Parallel()
	_, name := e2e.FakeNode(t)
	e2e.Play{Vars: map[string]any{"ns": name}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        definition:
          apiVersion: apps/v1
          kind: DaemonSet
          metadata: {name: agent, namespace: "{{ ns }}"}
          spec:
            selector: {matchLabels: {app: agent}}
            template:
              metadata: {labels: {app: agent}}
              spec:
                nodeName: "{{ ns }}"
                tolerations: [{operator: Exists}]
                containers: [{name: main, image: "registry.test/busybox:1"}]
    - kubernetes.core.k8s_info: {kind: Pod, namespace: "{{ ns }}"}
      register: pods
      until: pods.resources | length > 0
      retries: 30
      delay: 1
    - kubernetes.core.k8s_drain: "{{ item | combine({'name': ns}) }}"
      loop: [{}, {pod_selectors: [app=other]}, {delete_options: {ignore_daemonsets: true}}]
      register: drains
      ignore_errors: true
    - assert:
        that:
          - "'cannot delete DaemonSet-managed Pods' in drains.results[0].msg and 'ignore_daemonsets: true' in drains.results[0].hint"
          - drains.results[1].result == 'node ' ~ ns ~ ' marked unschedulable.'
          - drains.results[2].result == 'node ' ~ ns ~ ' already marked unschedulable.'
`}.Pass(t)
}

func TestDrainSkipsAnyDaemonSetWithoutReadingIt(t *testing.T) {
	t.Parallel()
	client, name := e2e.FakeNode(t)
	owner := metav1.OwnerReference{APIVersion: "apps.example.test/v1", Kind: "DaemonSet", Name: "agent", UID: "1", Controller: new(true)}
	for pod, owners := range map[string][]metav1.OwnerReference{"agent": {owner}, "loose": nil} {
		_, err := client.CoreV1().Pods(name).Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: pod, OwnerReferences: owners},
			Spec:       corev1.PodSpec{NodeName: name, Containers: []corev1.Container{{Name: "main", Image: "registry.test/busybox:1"}}},
		}, metav1.CreateOptions{})
		testfaults.Must(t, err)
	}
	run := playThrough(t, `
- kubernetes.core.k8s_drain: {name: "{{ ns }}", delete_options: {force: true, ignore_daemonsets: true, terminate_grace_period: 0}}
- kubernetes.core.k8s_info: {kind: Pod, namespace: "{{ ns }}"}
  register: pods
  failed_when: pods.resources | map(attribute='metadata.name') | list != ['agent']
`, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.URL.Path, "/daemonsets") {
			testfaults.Reject(w, http.StatusForbidden, "forbidden")
			return
		}
		server.ServeHTTP(w, r)
	})
	run.Vars = map[string]any{"ns": name}
	e2e.WantText(t, run.Pass(t), "changed=1 ")
}

func TestDrainIgnoresPodsOnOtherNodes(t *testing.T) {
	t.Parallel()
	output := playThrough(t, `
- block:
    - kubernetes.core.k8s: {kind: Node, name: "{{ ns }}"}
    - kubernetes.core.k8s_drain: {name: "{{ ns }}", delete_options: {force: true}}
      check_mode: true
      register: drained
      failed_when: drained is failed or 'deleted' in drained.result
  always:
    - kubernetes.core.k8s: {kind: Node, name: "{{ ns }}", state: absent}
`, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Path != "/api/v1/pods" {
			server.ServeHTTP(w, r)
			return
		}
		// This proxy ignores the field selector.
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"PodList",`+
			`"items":[{"metadata":{"name":"a","namespace":"none"},"spec":{"nodeName":"other"}}]}`)
	}).Pass(t)
	e2e.WantNoText(t, output, "none/a")
}
