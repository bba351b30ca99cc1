package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// ending is how the wait for a Job ended.
type ending int

const (
	succeeded ending = iota
	// failed means that too many pods failed.
	failed
	// interrupted means that time ran out: the task's, or the Job's own deadline.
	interrupted
)

// podToReport returns the pod that best explains an ending, or nil if there are no pods. Of equally relevant pods it takes the last.
// message is that of the Job's failure condition, in which a podFailurePolicy names its pod.
func podToReport(pods []*corev1.Pod, end ending, message string, isParallel bool) *corev1.Pod {
	completedIndexes := map[string]bool{}
	for _, pod := range pods {
		if slices.Contains(strings.Fields(message), pod.Namespace+"/"+pod.Name) {
			return pod
		}
		if index := pod.Annotations[batchv1.JobCompletionIndexAnnotation]; index != "" && completed(pod) {
			completedIndexes[index] = true
		}
	}
	// relevance ranks a pod as the cause. Where pods run one at a time, the last one is the cause.
	relevance := func(pod *corev1.Pod) int {
		// When one pod fails the Job, the controller deletes its siblings.
		failedByItself := pod.Status.Phase == corev1.PodFailed && pod.DeletionTimestamp == nil || disruption(pod) != ""
		switch {
		case completed(pod) != (end == succeeded):
			return 0
		case end != succeeded && completedIndexes[pod.Annotations[batchv1.JobCompletionIndexAnnotation]]:
			return 0
		case isParallel && failedByItself == (end == failed):
			return 2
		default:
			return 1
		}
	}
	if len(pods) == 0 {
		return nil
	}
	return slices.MaxFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(relevance(a), relevance(b)), lastActive(a).Compare(lastActive(b)), strings.Compare(a.Name, b.Name))
	})
}

// completed reports whether a pod succeeded before anything told it to stop.
func completed(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded && !succeededAfterStop(pod)
}

// succeededAfterStop reports whether a pod succeeded only after it was told to stop. Many commands exit with 0 at SIGTERM.
func succeededAfterStop(pod *corev1.Pod) bool {
	if pod.Status.Phase != corev1.PodSucceeded {
		return false
	}
	return pod.Status.Reason != "" || pod.DeletionTimestamp != nil && !lastActive(pod).Before(deletionTime(pod))
}

// lastActive returns when the last of a pod's containers ended, or if none has, when the pod was created.
func lastActive(pod *corev1.Pod) time.Time {
	last := pod.CreationTimestamp.Time
	for _, status := range pod.Status.ContainerStatuses {
		if ended := status.State.Terminated; ended != nil && ended.FinishedAt.After(last) {
			last = ended.FinishedAt.Time
		}
	}
	return last
}

// deletionTime returns when a pod was deleted. Its deletionTimestamp is the end of the grace period.
func deletionTime(pod *corev1.Pod) time.Time {
	deleted := pod.DeletionTimestamp.Time
	if grace := pod.DeletionGracePeriodSeconds; grace != nil {
		return deleted.Add(-time.Duration(*grace) * time.Second)
	}
	return deleted
}

// disruption says why the cluster ended a pod, as in an eviction. It is empty if it did not.
func disruption(pod *corev1.Pod) string {
	if pod.Status.Reason != "" {
		return strings.TrimSuffix(pod.Status.Reason+": "+strings.TrimSpace(pod.Status.Message), ": ")
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.DisruptionTarget && condition.Status == corev1.ConditionTrue {
			return fmt.Sprintf("it was evicted (%s: %s)", condition.Reason, condition.Message)
		}
	}
	return ""
}
