package ready

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// PullFailures are the waiting reasons of a container whose image cannot be pulled.
var PullFailures = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable"}

// asPod converts an object to a Pod. If that fails it returns an empty pod, which is never ready.
func asPod(object *unstructured.Unstructured) *corev1.Pod {
	pod := &corev1.Pod{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, pod) != nil {
		return &corev1.Pod{}
	}
	return pod
}

// evaluatePod is met once all the pod's containers are ready, or it has succeeded.
func evaluatePod(object *unstructured.Unstructured) State {
	if end, ended := podEnd(object); ended {
		return end
	}
	pod := asPod(object)
	if statusIsOld(pod) {
		return unobserved
	}
	ready := 0
	want := len(pod.Spec.Containers)
	for _, container := range pod.Status.ContainerStatuses {
		if container.Ready {
			ready++
		}
	}
	if ready == 0 || ready < want {
		return newState(Pending, "%d of %d containers ready", ready, want)
	}
	return newState(Met, "%d of %d containers ready", ready, want)
}

// podEnd returns the state of a pod that has succeeded or failed, and whether it has. A pod that is being deleted does not
// count: it ends because it was told to, and may be replaced.
func podEnd(object *unstructured.Unstructured) (State, bool) {
	if object.GetDeletionTimestamp() != nil {
		return State{}, false
	}
	switch corev1.PodPhase(text(object.Object, "status", "phase")) {
	case corev1.PodSucceeded:
		return newState(Met, "the pod completed"), true
	case corev1.PodFailed:
		return newState(Failed, "the pod failed"), true
	default:
		return State{}, false
	}
}

// statusIsOld reports whether the pod's status describes an earlier generation. It is false if the kubelet reports no
// generation.
func statusIsOld(pod *corev1.Pod) bool {
	return pod.Status.ObservedGeneration != 0 && pod.Status.ObservedGeneration < pod.Generation
}

// stuckReason describes a container whose image can't be pulled or that keeps crashing. It returns "" if there is none.
func stuckReason(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil || statusIsOld(pod) {
		return ""
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if cannotPull(pod, container) || crashLooping(container) {
			return DescribeContainer(container)
		}
	}
	return ""
}

// cannotPull reports whether a container is waiting because its current image cannot be pulled.
func cannotPull(pod *corev1.Pod, container corev1.ContainerStatus) bool {
	waiting := container.State.Waiting
	if waiting == nil || !slices.Contains(PullFailures, waiting.Reason) {
		return false
	}
	if pod.Generation <= 1 {
		return true
	}
	// After an image is corrected, the kubelet repeats the old image's failure until its next attempt.
	return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(spec corev1.Container) bool {
		return spec.Name == container.Name && strings.Contains(waiting.Message, spec.Image)
	})
}

// crashLooping reports whether a container is in CrashLoopBackOff, or has crashed twice in a row. The kubelet may take a while
// to report the back-off.
func crashLooping(container corev1.ContainerStatus) bool {
	if waiting := container.State.Waiting; waiting != nil {
		return waiting.Reason == "CrashLoopBackOff"
	}
	now := container.State.Terminated
	before := container.LastTerminationState.Terminated
	return now != nil && now.ExitCode != 0 && before != nil && before.ExitCode != 0
}

// podProblem says what keeps a pod from being ready. It is empty for a pod that is ready or has completed.
func podProblem(pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodSucceeded {
		return ""
	}
	if pod.Status.Reason != "" {
		return joinNonEmpty(": ", pod.Status.Reason, pod.Status.Message)
	}
	if cause := stuckReason(pod); cause != "" {
		return cause
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if ended := container.State.Terminated; !container.Ready && (ended == nil || ended.ExitCode != 0) {
			return DescribeContainer(container)
		}
	}
	for _, have := range pod.Status.Conditions {
		if have.Status != corev1.ConditionTrue && (have.Type == corev1.PodScheduled || have.Type == corev1.PodReady) {
			return joinNonEmpty(": ", "not "+string(have.Type), have.Reason, have.Message)
		}
	}
	if pod.Status.Phase != corev1.PodRunning {
		return "phase " + string(pod.Status.Phase)
	}
	return ""
}

// DescribeContainer describes the state of a container that is not ready, and how its previous run ended.
func DescribeContainer(container corev1.ContainerStatus) string {
	cause := "running, but not ready"
	if waiting := container.State.Waiting; waiting != nil {
		cause = joinNonEmpty(": ", waiting.Reason, waiting.Message)
	} else if ended := container.State.Terminated; ended != nil {
		cause = describeExit(ended)
	}
	if before := container.LastTerminationState.Terminated; before != nil {
		cause += "; the run before: " + describeExit(before)
	}
	return fmt.Sprintf("container %s: %s", container.Name, cause)
}

// describeExit gives a terminated container's reason and exit code. It adds the message only if that is the runtime's own,
// since any other is the container's output, which may hold secrets.
func describeExit(ended *corev1.ContainerStateTerminated) string {
	exit := fmt.Sprintf("%s, exit code %d", ended.Reason, ended.ExitCode)
	if ended.Reason == "StartError" || ended.Reason == "ContainerCannotRun" {
		return joinNonEmpty(": ", exit, ended.Message)
	}
	return exit
}
