package job

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/pod"
)

// containers classifies the containers of a Job's pod by their role in it.
type containers struct {
	pod *corev1.Pod
	// defined names those that the Job's definition has. A webhook, such as a mesh's, added any others.
	defined []string
}

// main returns the container that does the Job's work: the one that the pod calls its default, or else the definition's first.
func (c containers) main() corev1.ContainerStatus {
	name := c.pod.Spec.Containers[0].Name
	for _, candidate := range slices.Concat([]string{c.pod.Annotations[pod.DefaultContainerAnnotation]}, c.defined) {
		if slices.ContainsFunc(c.pod.Spec.Containers, func(spec corev1.Container) bool { return spec.Name == candidate }) {
			name = candidate
			break
		}
	}
	for _, status := range c.pod.Status.ContainerStatuses {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{Name: name}
}

// isSidecar reports whether a container is a native sidecar, whose end never decides the pod's.
func (c containers) isSidecar(name string) bool {
	return slices.ContainsFunc(c.pod.Spec.InitContainers, func(spec corev1.Container) bool {
		return spec.Name == name && spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
	})
}

// workers returns the init containers and containers that must all succeed.
func (c containers) workers() []corev1.ContainerStatus {
	all := slices.Concat(c.pod.Status.InitContainerStatuses, c.pod.Status.ContainerStatuses)
	return slices.DeleteFunc(all, func(status corev1.ContainerStatus) bool { return c.isSidecar(status.Name) })
}

// containerToReport returns the container whose exit code and log the task reports: one that failed by itself,
// or else the main one, or the init container that kept it from starting.
func (c containers) containerToReport() corev1.ContainerStatus {
	main := c.main()
	failures := slices.DeleteFunc(c.workers(), func(status corev1.ContainerStatus) bool { return !c.failedByItself(status) })
	if len(failures) > 0 {
		// Prefer the task's own containers, then those that no signal stopped, then the main one, then the first to fail.
		return slices.MinFunc(failures, func(a, b corev1.ContainerStatus) int {
			return cmp.Or(
				trueFirst(slices.Contains(c.defined, a.Name), slices.Contains(c.defined, b.Name)),
				trueFirst(!wasSignalled(a), !wasSignalled(b)),
				trueFirst(a.Name == main.Name, b.Name == main.Name),
				a.State.Terminated.FinishedAt.Compare(b.State.Terminated.FinishedAt.Time),
			)
		})
	}
	if hasRun(main) || c.isInitialized() {
		return main
	}
	// Init containers start in turn, so the last that has run is the one that held the pod up.
	for _, status := range slices.Backward(c.pod.Status.InitContainerStatuses) {
		isUp := status.Started != nil && *status.Started && c.isSidecar(status.Name)
		if hasRun(status) && !isUp && !hasCompleted(status) {
			return status
		}
	}
	return main
}

// failedByItself reports whether a container failed before anything told its pod to stop.
func (c containers) failedByItself(status corev1.ContainerStatus) bool {
	ended := status.State.Terminated
	if ended == nil || ended.ExitCode == 0 || !hasRun(status) || c.pod.Status.Reason != "" {
		return false
	}
	return c.pod.DeletionTimestamp == nil || ended.FinishedAt.Time.Before(deletionTime(c.pod))
}

// wasSignalled reports whether a terminated container's exit code is that of SIGINT, SIGKILL or SIGTERM, as when another
// container stops a sidecar. An OOM kill does not count.
func wasSignalled(status corev1.ContainerStatus) bool {
	const sigint, sigkill, sigterm = 130, 137, 143
	ended := status.State.Terminated
	return ended.Reason != "OOMKilled" && slices.Contains([]int32{sigint, sigkill, sigterm}, ended.ExitCode)
}

// stillRunning names the containers that keep the pod from ending.
func (c containers) stillRunning() []string {
	var names []string
	for _, status := range c.pod.Status.ContainerStatuses {
		if status.State.Running != nil {
			names = append(names, status.Name)
		}
	}
	return names
}

// hasRun reports whether a container was ever started. When a pod ends, the kubelet marks its unstarted containers as terminated too.
func hasRun(status corev1.ContainerStatus) bool {
	ended := status.State.Terminated
	if ended != nil && ended.Reason == "ContainerStatusUnknown" && status.ContainerID == "" && status.RestartCount == 0 {
		return false
	}
	return status.State.Running != nil || ended != nil || status.LastTerminationState.Terminated != nil
}

func (c containers) isInitialized() bool {
	return slices.ContainsFunc(c.pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodInitialized && condition.Status == corev1.ConditionTrue
	})
}

func hasCompleted(status corev1.ContainerStatus) bool {
	return status.State.Terminated != nil && status.State.Terminated.ExitCode == 0
}

// trueFirst compares two booleans so that true sorts before false.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
