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

// recheckPause is how often a workload's new pods are checked while a pod of an older revision is stuck.
const recheckPause = time.Second

// Pods is the core pods resource, which needs no discovery.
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
	stuckPods := query.Selection{Resource: Pods, Namespace: g.scope.Namespace}
	if pending := g.pendingMembers(); len(pending) == 1 {
		if workload := g.lastSeen(pending[0]); workload != nil {
			stuckPods.Namespace = workload.GetNamespace()
			stuckPods.Labels = podSelector(workload).String()
		}
	}
	stuckPods.Transform = func(pod *unstructured.Unstructured) *unstructured.Unstructured {
		if stuckReason(asPod(pod)) == "" {
			return nil
		}
		return pod
	}
	for ctx.Err() == nil {
		found, _, err := g.watchUntilEnough(ctx, stuckPods)
		if err != nil {
			if isPermanent(err) {
				notice.Warn(ctx, "strict can't end this wait at an image pull failure or a crash loop: %v", err)
			}
			return
		}
		for _, m := range g.pendingMembers() {
			if workload := g.lastSeen(m); workload != nil && selectsAny(workload, found) {
				g.failIfStuck(ctx, m)
			}
		}
		_ = parallel.Sleep(ctx, recheckPause)
	}
}

// selectsAny reports whether the workload's selector matches any of the pods in its namespace.
func selectsAny(workload *unstructured.Unstructured, pods []*unstructured.Unstructured) bool {
	selector := podSelector(workload)
	return slices.ContainsFunc(pods, func(pod *unstructured.Unstructured) bool {
		return pod.GetNamespace() == workload.GetNamespace() && selector.Matches(labels.Set(pod.GetLabels()))
	})
}

// failIfStuck fails a member if its workload is still pending, and a pod of its current revision is stuck.
func (g *group) failIfStuck(ctx context.Context, m *member) {
	// The revision is read afresh: what was last seen may be a poll's length old.
	workload, err := g.Client.Objects(m.Resource, m.Namespace).Get(ctx, m.Name, metav1.GetOptions{})
	if err != nil || g.Goal.Evaluate(workload).Phase != Pending {
		return
	}
	own, err := podsOf(ctx, g.Client, workload)
	if isPermanent(err) {
		notice.Warn(ctx, "strict can't end this wait at an image pull failure or a crash loop: %v", err)
	}
	for i := range own.current {
		if pod := &own.current[i]; stuckReason(pod) != "" {
			g.fail(m, fmt.Errorf("strict ends the wait at %s", describePod(ctx, g.Client, pod)))
			return
		}
	}
}
