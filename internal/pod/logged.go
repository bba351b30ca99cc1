package pod

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// LogChoice says which of a pod's logs is wanted.
type LogChoice struct {
	// Container is empty for the pod's default one.
	Container     string
	All, Previous bool
}

// In names the container to read, and reports whether there is a log by now. If none is named, and a failing init
// container keeps the default one from starting, it is that init container. With All, the name is empty.
func (l LogChoice) In(ctx context.Context, pod *corev1.Pod) (name string, logged bool) {
	has := func(name string) bool { return hasLog(StatusOf(pod, name), l.Previous) }
	if l.Container != "" {
		// Waiting would not help a wrong name, which the server rejects.
		return l.Container, has(l.Container) || !slices.Contains(allContainerNames(pod), l.Container)
	}
	if l.All {
		return "", slices.ContainsFunc(allContainerNames(pod), has)
	}
	name, _ = Choose(ctx, pod, DefaultContainer) // A pod with no containers has no log.
	if !hasLog(StatusOf(pod, name), false) {
		for _, status := range pod.Status.InitContainerStatuses {
			if isFailing(status) && has(status.Name) {
				return status.Name, true
			}
		}
	}
	return name, has(name)
}

// hasLog reports whether the container has a run whose log the kubelet would look for.
func hasLog(status corev1.ContainerStatus, previous bool) bool {
	ran := func(state corev1.ContainerState) bool {
		return state.Terminated != nil && state.Terminated.ContainerID != ""
	}
	return ran(status.LastTerminationState) || !previous && (status.State.Running != nil || ran(status.State))
}

// isFailing reports whether the container's latest finished run failed, and it has not become ready since.
func isFailing(status corev1.ContainerStatus) bool {
	ended := status.State.Terminated
	if ended == nil {
		ended = status.LastTerminationState.Terminated
	}
	return ended != nil && ended.ExitCode != 0 && !status.Ready
}
