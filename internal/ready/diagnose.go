package ready

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
)

// Diagnose says in one line why an object is not ready: the pod, container, reason and last Event. It takes a few seconds at
// most. It omits whatever it may not read, so the line can be empty.
func Diagnose(ctx context.Context, client *cluster.Client, object *unstructured.Unstructured) string {
	ctx, cancel := context.WithTimeout(ctx, afterDeadline)
	defer cancel()
	if kindOf(object) == podKind {
		return describePod(ctx, client, asPod(object))
	}
	if !hasPods(kindOf(object)) {
		return lastEvent(ctx, client, object)
	}
	own, _ := podsOf(ctx, client, object)
	// An older pod matters when no current one is at fault: a broken one blocks a StatefulSet's rollout.
	for _, candidates := range [][]corev1.Pod{own.current, own.older} {
		unready := slices.DeleteFunc(candidates, func(pod corev1.Pod) bool { return podProblem(&pod) == "" })
		if len(unready) == 0 {
			continue
		}
		worst := slices.MaxFunc(unready, func(a, b corev1.Pod) int {
			return cmp.Or(cmp.Compare(severity(&a), severity(&b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
		})
		cause := describePod(ctx, client, &worst)
		if len(unready) > 1 {
			cause += fmt.Sprintf(" (one of %d pods that are not ready)", len(unready))
		}
		return cause
	}
	return lastEvent(ctx, client, own.creator)
}

// severity ranks a pod that is stuck or has failed above one that is only slow.
func severity(pod *corev1.Pod) int {
	if stuckReason(pod) != "" || pod.Status.Phase == corev1.PodFailed {
		return 1
	}
	return 0
}

// describePod returns a pod's problem and its last Event. It also attaches the log of a failed container to the task's result.
func describePod(ctx context.Context, client *cluster.Client, pod *corev1.Pod) string {
	problem := podProblem(pod)
	if problem != "" {
		problem = fmt.Sprintf("pod %s/%s: %s", pod.Namespace, pod.Name, problem)
	}
	event := lastEvent(ctx, client, pod)
	reportLog(ctx, client, pod)
	return joinNonEmpty("; ", problem, event)
}

const logLines = 20

// reportLog attaches the end of the log of the pod's first failed container to the task's result, if it may be read.
func reportLog(ctx context.Context, client *cluster.Client, pod *corev1.Pod) {
	failed := func(state corev1.ContainerState) bool {
		return state.Terminated != nil && state.Terminated.ExitCode != 0
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		previousFailed := container.State.Terminated == nil && !container.Ready && failed(container.LastTerminationState)
		if !previousFailed && !failed(container.State) {
			continue
		}
		options := &corev1.PodLogOptions{
			Container:  container.Name,
			Previous:   previousFailed,
			TailLines:  new(int64(logLines)),
			LimitBytes: new(int64(1 << 20)),
		}
		if log, err := client.Typed().CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx); err == nil {
			notice.ContainerLog(ctx, strings.ToValidUTF8(string(log), "\uFFFD"))
		}
		return
	}
}

// lastEvent describes the object's latest Event, or returns "". It prefers a warning, since routine Events often follow the one
// that matters.
func lastEvent(ctx context.Context, client *cluster.Client, object metav1.Object) string {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("involvedObject.uid", string(object.GetUID())).String()}
	found, err := client.Typed().CoreV1().Events(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)).List(ctx, options)
	if err != nil || len(found.Items) == 0 || object.GetUID() == "" {
		return ""
	}
	events := found.Items
	if slices.ContainsFunc(events, func(event corev1.Event) bool { return event.Type == corev1.EventTypeWarning }) {
		events = slices.DeleteFunc(events, func(event corev1.Event) bool { return event.Type != corev1.EventTypeWarning })
	}
	// Timestamps are in whole seconds, so ties are broken by the name, which ends in a finer timestamp.
	last := slices.MaxFunc(events, func(a, b corev1.Event) int {
		return cmp.Or(eventTime(&a).Compare(eventTime(&b)), cmp.Compare(a.Name, b.Name))
	})
	return "last Event: " + joinNonEmpty(": ", last.Reason, last.Message)
}

// eventTime returns when an Event last occurred.
func eventTime(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	default:
		return event.CreationTimestamp.Time
	}
}
