package job

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestDropOldLogsKeepsTheFailureThatKilledItsSiblings(t *testing.T) {
	pods := &tracker{parallelism: 20, pods: map[string]*trackedPod{}}
	for i := range 20 {
		pod := podOf(exited("main", 1, i+1))
		pod.Name = fmt.Sprint(i)
		pod.Status.Phase = corev1.PodFailed
		if i > 0 {
			deletedAt(1, pod)
		}
		pods.add(pod)
		pods.dropOldLogs()
	}
	if len(pods.followed) != maxLogShares+1 || pods.pods["0"].logs == nil || pods.pods["19"].logs == nil {
		t.Errorf("%d logs are held; want %d, with the first and the last", len(pods.followed), maxLogShares+1)
	}
}
