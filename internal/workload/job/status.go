package job

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

// failureCondition returns the condition by which a Job has failed, or is about to. It is nil if there is none.
func failureCondition(job *unstructured.Unstructured) map[string]any {
	if job == nil {
		return nil
	}
	for _, condition := range nested.Maps(job.Object, "status", "conditions") {
		if kind := condition["type"]; (kind == "Failed" || kind == "FailureTarget") && condition["status"] == "True" {
			return condition
		}
	}
	return nil
}

// endingOf returns the ending of a Job that did not succeed.
func endingOf(job *unstructured.Unstructured) ending {
	if condition := failureCondition(job); condition != nil && condition["reason"] != "DeadlineExceeded" {
		return failed
	}
	return interrupted
}

// podToBlame returns the pod that best explains why a Job did not succeed, or nil if the Job has no pod.
func podToBlame(job *unstructured.Unstructured, pods *tracker) *corev1.Pod {
	states, _ := pods.snapshot()
	return podToReport(states, endingOf(job), nested.Text(failureCondition(job), "message"), pods.parallelism > 1)
}

// falseSuccess returns a pod that a complete Job counts as a success although it was told to stop, or nil if there is none.
// The controller counts such a pod if it exits with 0 before the controller has seen its deletion.
func falseSuccess(job *unstructured.Unstructured, pods []*corev1.Pod) *corev1.Pod {
	needed, _ := nested.Value(job.Object, "status", "succeeded").(int64)
	// Under a success policy, the controller itself stops the pods that are left.
	if nested.Value(job.Object, "spec", "successPolicy") != nil {
		needed = 1
	}
	for _, pod := range pods {
		if completed(pod) {
			needed--
		}
	}
	if i := slices.IndexFunc(pods, succeededAfterStop); i >= 0 && needed > 0 {
		return pods[i]
	}
	return nil
}
