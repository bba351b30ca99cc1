// Package pick chooses pods by what they belong to: a workload, a Service or their labels.
package pick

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
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// Pods is a search for pods: those of Workload, or else those that Selector matches.
type Pods struct {
	Client    *cluster.Client
	Namespace string
	// Workload is KIND/NAME, or KIND.GROUP/NAME.
	Workload string
	Selector labels.Selector
	// Usable reports whether a pod will do. If it is nil, Ready is used.
	Usable func(*corev1.Pod) bool
	// Description describes a usable pod in messages. It is "a ready pod" if empty.
	Description string
	// Terminating includes the pods that are being deleted.
	Terminating bool
	// Timeout limits the wait for a usable pod.
	Timeout time.Duration
}

// Found is the outcome of a search.
type Found struct {
	// Usable has at least one pod, the best first. Others are the remaining pods of the workload or selector.
	Usable, Others []*corev1.Pod
	// Owner is the workload or Service. It is nil for a selector.
	Owner *unstructured.Unstructured
}

// Ready reports whether the pod's Ready condition is true, so that a Service would send it traffic.
func Ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Ended reports whether the pod has succeeded or failed, so that its containers will not run again.
func Ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Find waits until there is a usable pod, and returns all the pods. It fails at once if the workload does not exist,
// or is a Job that has ended with no usable pod.
func (p Pods) Find(ctx context.Context) (Found, error) {
	group, err := p.resolveGroup(ctx)
	if err != nil {
		return Found{}, err
	}
	if p.Usable == nil {
		p.Usable = Ready
	}
	found, err := p.list(ctx, group)
	if err != nil || len(found.Usable) > 0 {
		return found, err
	}
	if err := predict.Of(p.Client).CheckPodsKnown(p.Namespace); err != nil {
		return found, err
	}
	if group.ended {
		return found, group.endedError()
	}
	awaited := group.selection
	awaited.Transform = func(object *unstructured.Unstructured) *unstructured.Unstructured {
		if pod := group.member(object); pod != nil && p.Usable(pod) {
			return object
		}
		return nil
	}
	waiter := ready.Waiter{Client: p.Client, Timeout: p.Timeout, Poll: time.Second}
	progress := group.title + ": no pod is ready yet"
	if p.Description != "" {
		progress = group.title + ": waiting for " + p.Description
	}
	notice.ReportWhile(ctx, func(context.Context) string { return progress }, func() { err = waiter.Any(ctx, awaited) })
	if err == nil {
		found, err = p.list(ctx, group)
	}
	if err != nil || len(found.Usable) > 0 {
		return found, cmp.Or(context.Cause(ctx), err)
	}
	return found, p.timeoutError(ctx, group, found)
}

// timeoutError returns the error for a search that found no usable pod in time, with the cause and a hint.
func (p Pods) timeoutError(ctx context.Context, group podGroup, found Found) error {
	hint := "Fix that, or raise wait_timeout."
	if p.Description == "" {
		hint += " To reach a pod that is not ready, name it."
	}
	err := fmt.Errorf("Timed out waiting for %s of %s: %s", cmp.Or(p.Description, "a ready pod"), group.title, p.diagnose(ctx, found))
	return notice.WithHint(err, "%s", hint)
}

// list reads the group's pods once, and sorts them into usable ones, the best first, and others.
func (p Pods) list(ctx context.Context, group podGroup) (Found, error) {
	found := Found{Owner: group.owner}
	objects, err := query.List(ctx, p.Client, group.selection)
	if err != nil {
		return found, fmt.Errorf("cannot list the pods of %s: %w", group.title, err)
	}
	for _, object := range objects {
		pod := group.member(object)
		if pod == nil {
			continue
		}
		if p.Usable(pod) {
			found.Usable = append(found.Usable, pod)
		} else {
			found.Others = append(found.Others, pod)
		}
	}
	slices.SortFunc(found.Usable, comparePods)
	return found, nil
}

// comparePods orders pods by preference: by rank, and then the newest first, since an older one is the next to go in a rollout.
// A StatefulSet's pods are ordered by their ordinals instead of their age.
func comparePods(a, b *corev1.Pod) int {
	byAge := b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
	if owner := metav1.GetControllerOfNoCopy(a); owner != nil && owner.Kind == "StatefulSet" {
		byAge = 0
	}
	// Comparing the lengths first puts db-2 before db-10.
	return cmp.Or(cmp.Compare(rank(a), rank(b)), byAge, cmp.Compare(len(a.Name), len(b.Name)), strings.Compare(a.Name, b.Name))
}

// rank returns 0 for a ready pod, 2 for one that its node has evicted or rejected, and 1 for any other.
func rank(pod *corev1.Pod) int {
	switch {
	case Ready(pod):
		return 0
	case pod.Status.Reason == "":
		return 1
	}
	return 2
}

// diagnose says why there is no usable pod, from the state of the first other pod, or else from that of the owner.
func (p Pods) diagnose(ctx context.Context, found Found) string {
	if len(found.Others) == 0 {
		if found.Owner == nil {
			return "no pod matches"
		}
		return strings.TrimSuffix("it has no pod; "+ready.Diagnose(ctx, p.Client, found.Owner), "; ")
	}
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(found.Others[0]) // This cannot fail for a pod.
	return cmp.Or(ready.Diagnose(ctx, p.Client, &unstructured.Unstructured{Object: fields}),
		fmt.Sprintf("pod %s is %s", found.Others[0].Name, found.Others[0].Status.Phase))
}
