package testcluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// UnscheduledPod creates a pod whose status says that its container `app` runs, although no node has it.
// It names a scheduler that doesn't exist, since a pod on a node that doesn't exist would be garbage-collected.
func UnscheduledPod(ctx context.Context, client typedcorev1.PodsGetter, meta metav1.ObjectMeta) error {
	const image = "registry.test/busybox:1"
	pods := client.Pods(meta.Namespace)
	spec := corev1.PodSpec{SchedulerName: "none", Containers: []corev1.Container{{Name: "app", Image: image}}}
	pod, err := pods.Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: "app", Image: image, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
	}
	_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
