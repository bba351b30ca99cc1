package ready

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// PullFailures are the reasons for which a container waits when its image cannot be had.
var PullFailures = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable"}

// asPod gives an empty pod, which is never ready, for an object that isn't shaped like one.
func asPod(object *unstructured.Unstructured) *corev1.Pod {
	pod := &corev1.Pod{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, pod) != nil {
		return &corev1.Pod{}
	}
	return pod
}

func judgePod(object *unstructured.Unstructured) State {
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
		return state(Pending, "%d of %d containers ready", ready, want)
	}
	return state(Met, "%d of %d containers ready", ready, want)
}

// podEnd leaves out a pod that is being deleted: it ends because it was told to, and may have a successor.
func podEnd(object *unstructured.Unstructured) (State, bool) {
	if object.GetDeletionTimestamp() != nil {
		return State{}, false
	}
	switch corev1.PodPhase(text(object.Object, "status", "phase")) {
	case corev1.PodSucceeded:
		return state(Met, "the pod completed"), true
	case corev1.PodFailed:
		return state(Failed, "the pod failed"), true
	default:
		return State{}, false
	}
}

func statusIsOld(pod *corev1.Pod) bool {
	return pod.Status.ObservedGeneration != 0 && pod.Status.ObservedGeneration < pod.Generation
}

// stuck describes a container whose image can't be pulled or that keeps crashing. It is empty if there is none.
func stuck(pod *corev1.Pod) string {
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

func cannotPull(pod *corev1.Pod, container corev1.ContainerStatus) bool {
	waiting := container.State.Waiting
	if waiting == nil || !slices.Contains(PullFailures, waiting.Reason) {
		return false
	}
	// After an image is corrected, the kubelet repeats the old image's failure until its next attempt.
	return pod.Generation <= 1 || slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(spec corev1.Container) bool {
		return spec.Name == container.Name && strings.Contains(waiting.Message, spec.Image)
	})
}

// crashLooping also counts a second crash in a row, since the kubelet may take a while to name the back-off.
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
	if cause := stuck(pod); cause != "" {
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

// DescribeContainer says what state a container is in, and how its run before ended.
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

// describeExit gives only the runtime's own message: any other is the container's output, which may hold secrets.
func describeExit(ended *corev1.ContainerStateTerminated) string {
	exit := fmt.Sprintf("%s, exit code %d", ended.Reason, ended.ExitCode)
	if ended.Reason == "StartError" || ended.Reason == "ContainerCannotRun" {
		return joinNonEmpty(": ", exit, ended.Message)
	}
	return exit
}
