package ready

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// While an older revision's pod is stuck, this is how often the workload's new pods are looked at.
const recheckPause = time.Second

// Pods is the resource of pods, which every server has.
var Pods = cluster.Resource{
	GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "pods"},
	Kind:                 "Pod",
	Namespaced:           true,
}

// watchPods ends the wait of each member that has a stuck pod in its current revision.
// A workload's own status doesn't show that.
func (g *group) watchPods(ctx context.Context) {
	if !hasPods(schema.GroupKind{Group: g.scope.Resource.Group, Kind: g.scope.Resource.Kind}) {
		return
	}
	suspects := query.Selection{Resource: Pods, Namespace: g.scope.Namespace}
	if open := g.open(); len(open) == 1 {
		if workload := g.lastSeen(open[0]); workload != nil {
			suspects.Namespace = workload.GetNamespace()
			suspects.Labels = podSelector(workload).String()
		}
	}
	suspects.Transform = func(pod *unstructured.Unstructured) *unstructured.Unstructured {
		if stuck(asPod(pod)) == "" {
			return nil
		}
		return pod
	}
	for ctx.Err() == nil {
		found, _, err := g.appear(ctx, suspects)
		if err != nil {
			if permanent(err) {
				notice.Warn(ctx, "strict can't end this wait at an image pull failure or a crash loop: %v", err)
			}
			return
		}
		for _, m := range g.open() {
			if workload := g.lastSeen(m); workload != nil && selectsAny(workload, found) {
				g.failIfStuck(ctx, m)
			}
		}
		_ = parallel.Sleep(ctx, recheckPause)
	}
}

func selectsAny(workload *unstructured.Unstructured, pods []*unstructured.Unstructured) bool {
	selector := podSelector(workload)
	return slices.ContainsFunc(pods, func(pod *unstructured.Unstructured) bool {
		return pod.GetNamespace() == workload.GetNamespace() && selector.Matches(labels.Set(pod.GetLabels()))
	})
}

func (g *group) failIfStuck(ctx context.Context, m *member) {
	// The revision is read afresh: what was last seen may be a poll's length old.
	workload, err := g.Client.Objects(m.Resource, m.Namespace).Get(ctx, m.Name, metav1.GetOptions{})
	if err != nil || g.Goal.Evaluate(workload).Phase != Pending {
		return
	}
	own, err := podsOf(ctx, g.Client, workload)
	if permanent(err) {
		notice.Warn(ctx, "strict can't end this wait at an image pull failure or a crash loop: %v", err)
	}
	for i := range own.current {
		if pod := &own.current[i]; stuck(pod) != "" {
			g.fail(m, fmt.Errorf("strict ends the wait at %s", describePod(ctx, g.Client, pod)))
			return
		}
	}
}
