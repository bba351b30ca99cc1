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
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// Pods says which pods are meant: those of Workload, or else those that Selector matches.
type Pods struct {
	Client    *cluster.Client
	Namespace string
	// Workload is KIND/NAME, or KIND.GROUP/NAME.
	Workload string
	Selector labels.Selector
	// Usable is Ready if nil.
	Usable func(*corev1.Pod) bool
	// Wanted describes a usable pod in messages. It is "a ready pod" if empty.
	Wanted string
	// Terminating includes the pods that are being deleted.
	Terminating bool
	Timeout     time.Duration
}

// Found is the outcome of a search.
type Found struct {
	// Usable has at least one pod, the best first. Others are those that belong too.
	Usable, Others []*corev1.Pod
	// Owner is nil for a selector.
	Owner *unstructured.Unstructured
}

// Ready is true of a pod that a Service would send traffic to.
func Ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Ended is true of a pod whose containers will not run again.
func Ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Find waits until there is a usable pod. A workload that doesn't exist fails at once.
func (p Pods) Find(ctx context.Context) (Found, error) {
	family, err := p.family(ctx)
	if err != nil {
		return Found{}, err
	}
	if p.Usable == nil {
		p.Usable = Ready
	}
	found, err := p.look(ctx, family)
	if err != nil || len(found.Usable) > 0 {
		return found, err
	}
	if family.ended {
		return found, family.endedError()
	}
	awaited := family.selection
	awaited.Transform = func(object *unstructured.Unstructured) *unstructured.Unstructured {
		if pod := family.member(object); pod != nil && p.Usable(pod) {
			return object
		}
		return nil
	}
	waiter := ready.Waiter{Client: p.Client, Timeout: p.Timeout, Poll: time.Second}
	progress := family.title + ": no pod is ready yet"
	if p.Wanted != "" {
		progress = family.title + ": waiting for " + p.Wanted
	}
	notice.ReportWhile(ctx, func(context.Context) string { return progress }, func() { err = waiter.Any(ctx, awaited) })
	if err == nil {
		found, err = p.look(ctx, family)
	}
	if err != nil || len(found.Usable) > 0 {
		return found, cmp.Or(context.Cause(ctx), err)
	}
	return found, p.timeoutError(ctx, family, found)
}

func (p Pods) timeoutError(ctx context.Context, f family, found Found) error {
	hint := "Fix that, or raise wait_timeout."
	if p.Wanted == "" {
		hint += " To reach a pod that is not ready, name it."
	}
	return notice.WithHint(fmt.Errorf("Timed out waiting for %s of %s: %s", cmp.Or(p.Wanted, "a ready pod"), f.title, p.cause(ctx, found)), "%s", hint)
}

// look puts the newest pod first, since an older one is the next to go in a rollout. A StatefulSet's go by their ordinals.
func (p Pods) look(ctx context.Context, f family) (Found, error) {
	found := Found{Owner: f.owner}
	objects, err := query.List(ctx, p.Client, f.selection)
	if err != nil {
		return found, fmt.Errorf("cannot list the pods of %s: %w", f.title, err)
	}
	for _, object := range objects {
		if pod := f.member(object); pod != nil && p.Usable(pod) {
			found.Usable = append(found.Usable, pod)
		} else if pod != nil {
			found.Others = append(found.Others, pod)
		}
	}
	slices.SortFunc(found.Usable, func(a, b *corev1.Pod) int {
		byAge := b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
		if owner := metav1.GetControllerOfNoCopy(a); owner != nil && owner.Kind == "StatefulSet" {
			byAge = 0
		}
		return cmp.Or(cmp.Compare(rank(a), rank(b)), byAge, cmp.Compare(len(a.Name), len(b.Name)), strings.Compare(a.Name, b.Name))
	})
	return found, nil
}

// rank puts a pod that serves first, and one that its node has stopped or rejected last.
func rank(pod *corev1.Pod) int {
	switch {
	case Ready(pod):
		return 0
	case pod.Status.Reason == "":
		return 1
	}
	return 2
}

func (p Pods) cause(ctx context.Context, found Found) string {
	if len(found.Others) == 0 {
		if found.Owner == nil {
			return "no pod matches"
		}
		return strings.TrimSuffix("it has no pod; "+ready.Diagnose(ctx, p.Client, found.Owner), "; ")
	}
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(found.Others[0]) // It was made from such fields.
	return cmp.Or(ready.Diagnose(ctx, p.Client, &unstructured.Unstructured{Object: fields}),
		fmt.Sprintf("pod %s is %s", found.Others[0].Name, found.Others[0].Status.Phase))
}
