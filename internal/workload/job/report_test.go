package job

import (
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func at(second int) metav1.Time {
	return metav1.NewTime(epoch.Add(time.Duration(second) * time.Second))
}

func exited(name string, code int32, second int) corev1.ContainerStatus {
	ended := &corev1.ContainerStateTerminated{ExitCode: code, Reason: "Ended", FinishedAt: at(second)}
	return corev1.ContainerStatus{Name: name, State: corev1.ContainerState{Terminated: ended}}
}

func running(name string) corev1.ContainerStatus {
	return corev1.ContainerStatus{Name: name, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}
}

func waiting(name, reason, message string) corev1.ContainerStatus {
	state := &corev1.ContainerStateWaiting{Reason: reason, Message: message}
	return corev1.ContainerStatus{Name: name, State: corev1.ContainerState{Waiting: state}}
}

func restarted(status corev1.ContainerStatus) corev1.ContainerStatus {
	status.LastTerminationState = exited(status.Name, 1, 0).State
	return status
}

// podOf returns a pod in which "sidecar" is a native sidecar, and "init" an init container.
func podOf(statuses ...corev1.ContainerStatus) *corev1.Pod {
	pod := &corev1.Pod{}
	for _, status := range statuses {
		spec := corev1.Container{Name: status.Name}
		if status.Name == "sidecar" {
			spec.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		if status.Name == "sidecar" || status.Name == "init" {
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, spec)
			pod.Status.InitContainerStatuses = append(pod.Status.InitContainerStatuses, status)
		} else {
			pod.Spec.Containers = append(pod.Spec.Containers, spec)
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
		}
	}
	return pod
}

func deletedAt(second int, pod *corev1.Pod) *corev1.Pod {
	pod.DeletionTimestamp = new(at(second + 30))
	pod.DeletionGracePeriodSeconds = new(int64(30))
	return pod
}

func evicted(pod *corev1.Pod) *corev1.Pod {
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "EvictionByEvictionAPI"},
	}
	return deletedAt(5, pod)
}

func TestContainerToReport(t *testing.T) {
	notStarted := waiting("main", "PodInitializing", "")
	annotated := podOf(exited("main", 0, 1), exited("second", 0, 1))
	annotated.Annotations = map[string]string{"kubectl.kubernetes.io/default-container": "second"}
	overQuota := podOf(exited("second", 137, 1), exited("main", 137, 2))
	overQuota.Status.Reason = "Evicted"
	unpulled := deletedAt(5, podOf(exited("sidecar", 143, 5), waiting("main", "ContainerCreating", "")))
	unpulled.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodInitialized, Status: corev1.ConditionTrue}}
	for name, c := range map[string]struct {
		pod        *corev1.Pod
		want, says string
	}{
		"a mesh's proxy comes first":   {podOf(exited("mesh", 0, 1), exited("main", 0, 1)), "main", ""},
		"the default container":        {annotated, "second", ""},
		"a mesh's proxy fails too":     {podOf(exited("mesh", 1, 1), exited("main", 3, 2)), "main", "exit code 3"},
		"only a mesh's proxy fails":    {podOf(exited("mesh", 1, 1), exited("main", 0, 2)), "mesh", "exit code 1"},
		"another stops the main one":   {podOf(exited("main", 143, 2), exited("second", 3, 1)), "second", "exit code 3"},
		"the main one stops a sidecar": {podOf(exited("main", 4, 3), exited("second", 1, 1)), "main", "exit code 4"},
		"a sidecar is listed first": {
			podOf(running("main"), exited("second", 0, 1)), "main", "second: Ended, exit code 0; main still runs",
		},
		"a native sidecar is stopped":  {podOf(exited("sidecar", 143, 2), exited("init", 7, 1), notStarted), "init", "exit code 7"},
		"a deadline stops a sidecar":   {deletedAt(5, podOf(exited("second", 143, 5), exited("main", 137, 9))), "main", "was stopped"},
		"a deadline after the work":    {deletedAt(5, podOf(exited("main", 0, 1), exited("second", 143, 5))), "main", "second still ran"},
		"a sidecar holds the pod":      {podOf(exited("main", 0, 1), running("second")), "main", "second still runs"},
		"an init container is at work": {podOf(running("sidecar"), running("init"), notStarted), "init", "init was still running"},
		"a sidecar never comes up": {
			podOf(restarted(waiting("sidecar", "CrashLoopBackOff", "")), notStarted), "sidecar", "waits for its sidecar",
		},
		"a sidecar crashes during work":  {podOf(restarted(exited("sidecar", 1, 1)), running("main")), "main", "main was still running"},
		"a deadline during a pull":       {unpulled, "main", "was stopped"},
		"an eviction through the API":    {evicted(podOf(exited("main", 143, 6))), "main", "was evicted"},
		"an eviction by the pod's node ": {overQuota, "main", "Evicted"},
	} {
		sorted := containers{pod: c.pod, defined: []string{"main", "second", "sidecar", "init"}}
		if got := sorted.containerToReport().Name; got != c.want || !strings.Contains(sorted.explain(), c.says) {
			t.Errorf("%s: got %s and %q, want %s and %q", name, got, sorted.explain(), c.want, c.says)
		}
	}
}

func TestPodToReport(t *testing.T) {
	pod := func(name string, created int, phase corev1.PodPhase) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: at(created)},
			Status:     corev1.PodStatus{Phase: phase},
		}
	}
	failure := pod("failure", 1, corev1.PodFailed)
	success := pod("success", 2, corev1.PodSucceeded)
	indexed := func(index string, pod *corev1.Pod) *corev1.Pod {
		pod.Annotations = map[string]string{batchv1.JobCompletionIndexAnnotation: index}
		return pod
	}
	slow := pod("slow", 0, corev1.PodSucceeded)
	slow.Status.ContainerStatuses = []corev1.ContainerStatus{exited("main", 0, 9)}
	killed := deletedAt(9, pod("killed", 3, corev1.PodFailed))
	for name, c := range map[string]struct {
		pods       []*corev1.Pod
		end        ending
		isParallel bool
		want       string
	}{
		"a retry succeeds":            {[]*corev1.Pod{failure, success, killed}, succeeded, false, "success"},
		"a sibling is killed":         {[]*corev1.Pod{failure, success, killed}, failed, true, "failure"},
		"an eviction kills a sibling": {[]*corev1.Pod{evicted(pod("evicted", 1, corev1.PodFailed)), killed}, failed, true, "evicted"},
		"a failure policy names it":   {[]*corev1.Pod{failure, pod("named", 0, corev1.PodFailed)}, failed, true, "named"},
		"the last to succeed":         {[]*corev1.Pod{slow, success}, succeeded, true, "slow"},
		"another index recovers": {
			[]*corev1.Pod{
				indexed("0", pod("fatal", 0, corev1.PodFailed)),
				indexed("1", pod("flaky", 1, corev1.PodFailed)),
				indexed("1", pod("retry", 2, corev1.PodSucceeded)),
			},
			failed, false, "fatal",
		},
		"the retry is deleted":    {[]*corev1.Pod{failure, killed}, failed, false, "killed"},
		"a deadline ends a retry": {[]*corev1.Pod{killed, pod("later", 4, corev1.PodFailed)}, interrupted, true, "killed"},
	} {
		if got := podToReport(c.pods, c.end, "for pod /named failed", c.isParallel).Name; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestFalseSuccess(t *testing.T) {
	succeededAt := func(second int) *corev1.Pod {
		pod := podOf(exited("main", 0, second))
		pod.Status.Phase = corev1.PodSucceeded
		return pod
	}
	for name, c := range map[string]struct {
		pods      []*corev1.Pod
		succeeded int64
		want      bool
	}{
		"it exits with 0 at an eviction": {[]*corev1.Pod{evicted(succeededAt(5))}, 1, true},
		"so does one of two":             {[]*corev1.Pod{evicted(succeededAt(5)), succeededAt(9)}, 2, true},
		"a retry does its work":          {[]*corev1.Pod{evicted(succeededAt(5)), succeededAt(9)}, 1, false},
		"it is deleted after its end":    {[]*corev1.Pod{deletedAt(5, succeededAt(4))}, 1, false},
		"the role may not read pods":     {nil, 1, false},
	} {
		job := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"succeeded": c.succeeded}}}
		if got := falseSuccess(job, c.pods) != nil; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
