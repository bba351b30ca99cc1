package node

import (
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestDrain(t *testing.T) {
	web := podOn("a", "web", "ReplicaSet")
	for name, c := range map[string]struct {
		cluster                 *fakeCluster
		evictions, removed, err string
		cordoned                bool
	}{
		"only this node's pods": {
			cluster:   &fakeCluster{pods: []corev1.Pod{web, podOn("b", "db", "StatefulSet")}},
			evictions: "uid-web", removed: "shop/web", cordoned: true,
		},
		"a transient rejection is retried": {
			cluster:   &fakeCluster{pods: []corev1.Pod{web}, rejections: []int{http.StatusTooManyRequests}},
			evictions: "uid-web uid-web", removed: "shop/web", cordoned: true,
		},
		"a forbidden eviction is not": {
			cluster:   &fakeCluster{pods: []corev1.Pod{web}, rejections: []int{http.StatusForbidden}},
			evictions: "uid-web", err: "Failed to delete pod shop/web", cordoned: true,
		},
		"an unmanaged pod prevents the cordon": {
			cluster: &fakeCluster{pods: []corev1.Pod{web, podOn("a", "bare", "")}},
			err:     "Pod deletion errors",
		},
		"a late unmanaged pod undoes the cordon": {
			cluster: &fakeCluster{pods: []corev1.Pod{web}, latePods: []corev1.Pod{podOn("a", "bare", "")}},
			err:     "Pod deletion errors",
		},
	} {
		t.Run(name, func(t *testing.T) {
			drained, err := c.cluster.start(t).Drain(t.Context(), Drain{Wait: true, Timeout: time.Minute})
			if (err != nil) != (c.err != "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("got the error %v, want %q", err, c.err)
			}
			c.cluster.mu.Lock()
			defer c.cluster.mu.Unlock()
			if strings.Join(c.cluster.evictions, " ") != c.evictions || strings.Join(drained.Removed, " ") != c.removed {
				t.Errorf("evicted %q, and reported %q as removed", c.cluster.evictions, drained.Removed)
			}
			if c.cluster.node.Spec.Unschedulable != c.cordoned || drained.Cordon.Changed() != c.cordoned {
				t.Errorf("cordoned: %t, reported: %t", c.cluster.node.Spec.Unschedulable, drained.Cordon.Changed())
			}
		})
	}
}
