package ready

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// namedInProgress is how many objects a progress line names. It keeps the line short, and bounds the requests that it costs.
const namedInProgress = 3

// Progress reads the targets once, and returns a progress line for a wait that another library carries out. It returns "" if a
// read fails.
func (w Waiter) Progress(ctx context.Context, targets []Target) string {
	groups, members := w.groupTargets(targets)
	for _, g := range groups {
		g.narrowScope()
		if _, err := g.read(ctx); err != nil {
			return ""
		}
	}
	return w.progress(ctx, pendingIn(groups), len(members))
}

func pendingIn(groups []*group) []member {
	var pending []member
	for _, g := range groups {
		pending = append(pending, g.pendingCopies()...)
	}
	return pending
}

// progress returns one line about the first few pending members, out of total. It omits the part of each summary that is in
// parentheses, since messages and values are free text.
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

// podReason returns the reason why a pod is not ready. For a workload it returns "POD: REASON" for its worst current pod.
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

// reasonOf returns a one-word reason why a pod is not ready, or "". The word stays the same while the kubelet alternates
// between an attempt and its back-off.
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
