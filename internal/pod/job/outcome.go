package job

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
)

// Outcome is what a Job's last pod did.
type Outcome struct {
	Name, Pod string
	// Code is nil if no container is known to have ended.
	Code *int32
	Log  []byte
}

// read only warns of what it cannot read, since the Job has run all the same.
func (o *Outcome) read(ctx context.Context, client *cluster.Client, job *unstructured.Unstructured, succeeded bool) {
	if succeeded {
		o.Code = new(int32)
	}
	selector, err := pod.SelectorOf(job)
	var list *corev1.PodList
	if err == nil {
		list, err = client.Typed().CoreV1().Pods(job.GetNamespace()).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	}
	if err != nil {
		notice.Warn(ctx, "The Job's log cannot be read: %v", err)
		return
	} else if len(list.Items) == 0 {
		return
	}
	// Of several pods, the latest of those that ended as the Job did tells most.
	like := func(p corev1.Pod) int {
		return map[bool]int{true: 1}[(p.Status.Phase == corev1.PodSucceeded) == succeeded]
	}
	last := slices.MaxFunc(list.Items, func(a, b corev1.Pod) int {
		return cmp.Or(cmp.Compare(like(a), like(b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	o.Pod = last.Name
	status := telling(&last, succeeded)
	ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	if ended != nil && ended.ExitCode != 0 && !succeeded {
		o.Code = &ended.ExitCode
	}
	if ended == nil && status.State.Running == nil {
		return
	}
	container := pod.Container{Client: client, Namespace: last.Namespace, Pod: last.Name, Name: status.Name}
	if o.Log, err = container.Log(ctx, corev1.PodLogOptions{}, false, pod.MaxOutput); err != nil {
		notice.Warn(ctx, "The Job's log cannot be read: %v", err)
	}
}

// telling returns the container that failed, or else the pod's first. A sidecar that was stopped has not failed.
func telling(p *corev1.Pod, succeeded bool) (first corev1.ContainerStatus) {
	for _, status := range slices.Concat(p.Status.ContainerStatuses, p.Status.InitContainerStatuses) {
		if ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); !succeeded && ended != nil && ended.ExitCode != 0 {
			return status
		}
		if status.Name == p.Spec.Containers[0].Name {
			first = status
		}
	}
	return first
}
