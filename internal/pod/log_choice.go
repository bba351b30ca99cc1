package pod

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// LogChoice says which of a pod's logs to read.
type LogChoice struct {
	// Container is empty for the pod's default one.
	Container string
	// All selects every container, and Previous the run before the last restart.
	All, Previous bool
}

// ContainerIn returns the name of the container to read in pod, and reports whether it has a log yet. If no container is named and
// a failing init container keeps the default one from starting, it returns that init container. With All, the name is empty.
func (l LogChoice) ContainerIn(ctx context.Context, pod *corev1.Pod) (name string, logged bool) {
	has := func(name string) bool { return hasLog(StatusOf(pod, name), l.Previous) }
	if l.Container != "" {
		// Waiting would not help a wrong name, which the server rejects.
		return l.Container, has(l.Container) || !slices.Contains(allContainerNames(pod), l.Container)
	}
	if l.All {
		return "", slices.ContainsFunc(allContainerNames(pod), has)
	}
	name, _ = ChooseContainer(ctx, pod, DefaultContainer) // A pod with no containers has no log.
	if !hasLog(StatusOf(pod, name), false) {
		for _, status := range pod.Status.InitContainerStatuses {
			if isFailing(status) && has(status.Name) {
				return status.Name, true
			}
		}
	}
	return name, has(name)
}

// hasLog reports whether the container has run, so that the kubelet would look for a log. With previous, only an earlier run counts.
func hasLog(status corev1.ContainerStatus, previous bool) bool {
	ran := func(state corev1.ContainerState) bool {
		return state.Terminated != nil && state.Terminated.ContainerID != ""
	}
	if ran(status.LastTerminationState) {
		return true
	}
	return !previous && (status.State.Running != nil || ran(status.State))
}

// isFailing reports whether the container's latest finished run failed, and it has not become ready since.
func isFailing(status corev1.ContainerStatus) bool {
	ended := status.State.Terminated
	if ended == nil {
		ended = status.LastTerminationState.Terminated
	}
	return ended != nil && ended.ExitCode != 0 && !status.Ready
}
