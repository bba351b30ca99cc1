package ready

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// namedInProgress keeps a line short, and bounds the requests that it costs.
const namedInProgress = 3

// Progress reads the targets once, and gives the progress line for a wait that another library carries out.
func (w Waiter) Progress(ctx context.Context, targets []Target) string {
	groups, members := w.grouped(targets)
	for _, g := range groups {
		g.narrow()
		if _, err := g.read(ctx); err != nil {
			return ""
		}
	}
	return w.progress(ctx, pendingIn(groups), len(members))
}

func pendingIn(groups []*group) []member {
	var pending []member
	for _, g := range groups {
		pending = append(pending, g.pendingNow()...)
	}
	return pending
}

// progress gives reasons, but not the messages and values that a summary has in brackets: those are free text.
func (w Waiter) progress(ctx context.Context, pending []member, total int) string {
	ctx, cancel := context.WithTimeout(ctx, afterDeadline)
	defer cancel()
	var parts []string
	for _, m := range pending[:min(len(pending), namedInProgress)] {
		summary, _, _ := strings.Cut(m.state.Summary, " (")
		if m.last != nil && !w.Goal.Absent {
			summary = joinNonEmpty("; ", summary, w.podReason(ctx, m.last))
		}
		parts = append(parts, fmt.Sprintf("%s %s: %s", m.Resource.Kind, m.Name, summary))
	}
	if more := len(pending) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more, of %d", more, total))
	}
	return strings.Join(parts, " | ")
}

func (w Waiter) podReason(ctx context.Context, object *unstructured.Unstructured) string {
	if kindOf(object) == podKind {
		return reasonOf(asPod(object))
	}
	if !hasPods(kindOf(object)) {
		return ""
	}
	own, _ := podsOf(ctx, w.Client, object)
	slices.SortStableFunc(own.current, func(a, b corev1.Pod) int { return severity(&b) - severity(&a) })
	for i := range own.current {
		if reason := reasonOf(&own.current[i]); reason != "" {
			return own.current[i].Name + ": " + reason
		}
	}
	return ""
}

// reasonOf is one word, which stays the same while the kubelet goes between an attempt and its back-off.
func reasonOf(pod *corev1.Pod) string {
	if pod.Status.Reason != "" {
		return pod.Status.Reason
	}
	reason := ""
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting := container.State.Waiting; {
		case crashLooping(container):
			return "CrashLoopBackOff"
		case waiting == nil:
		case waiting.Reason == "ErrImagePull":
			return "ImagePullBackOff"
		case reason == "" || cannotPull(pod, container):
			reason = waiting.Reason
		}
	}
	for _, have := range pod.Status.Conditions {
		if have.Type == corev1.PodScheduled && have.Status == corev1.ConditionFalse {
			return have.Reason
		}
	}
	return reason
}
