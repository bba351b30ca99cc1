package node

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"kubeplay/internal/base/notice"
)

// Drain says which pods must leave a node, and how.
type Drain struct {
	// Selector is a label selector that limits the drain to some pods.
	Selector string
	// Force allows the removal of pods that have no owner.
	Force              bool
	IgnoreDaemonSets   bool
	DeleteEmptyDirData bool
	// DisableEviction deletes the pods directly, which bypasses their disruption budgets.
	DisableEviction bool
	// Grace, in seconds, replaces each pod's own unless it is nil.
	Grace *int64
	// Wait makes the drain last until the pods are gone, and not only until they are terminating.
	Wait bool
	// Timeout bounds the retries and the wait together. Zero is no limit.
	Timeout time.Duration
	// Poll is the longest pause between two tries.
	Poll time.Duration
}

// Drained is the outcome of a drain, which may be partial. Pods are given as namespace/name.
type Drained struct {
	Cordon Change
	// Removed lists the pods that this drain evicted or deleted.
	Removed []string
	// Terminating lists the pods that were still shutting down at the deadline.
	Terminating []string
}

// Drain cordons the node, and evicts or deletes its pods. If d forbids removing one of them, it leaves the node as it was.
// If a removal fails, the node stays cordoned, and drained says what was done.
func (n Node) Drain(ctx context.Context, d Drain) (drained Drained, err error) {
	if _, err := n.get(ctx); err != nil {
		return drained, err
	}
	pods, err := n.podsToRemove(ctx, d)
	if err != nil {
		return drained, err
	}
	drained.Cordon, err = n.Cordon(ctx, true)
	if err != nil {
		return drained, err
	}
	if drained.Cordon.Changed() && !n.DryRun {
		// A pod may have arrived just before the cordon.
		pods, err = n.podsToRemove(ctx, d)
		if err != nil {
			if _, uncordonErr := n.Cordon(context.WithoutCancel(ctx), false); uncordonErr != nil {
				return drained, fmt.Errorf("%w The node stays cordoned: %w", err, uncordonErr)
			}
			return Drained{}, err
		}
	}
	var line atomic.Value
	describe := func(context.Context) string {
		latest, _ := line.Load().(string)
		return latest
	}
	notice.ReportWhile(ctx, describe, func() { drained.Removed, drained.Terminating, err = n.remove(ctx, d, pods, &line) })
	return drained, err
}

// listPods returns the pods on the node that match the label selector.
func (n Node) listPods(ctx context.Context, selector string) ([]corev1.Pod, error) {
	onNode := metav1.ListOptions{LabelSelector: selector, FieldSelector: fields.OneTermEqualSelector("spec.nodeName", n.Name).String()}
	list, err := n.Client.Typed().CoreV1().Pods(metav1.NamespaceAll).List(ctx, onNode)
	if err != nil {
		return nil, fmt.Errorf("Failed to list the pods of node %s: %w", n.Name, err)
	}
	// A caching proxy may ignore the field selector, and another node's pods must never be evicted.
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName != n.Name }), nil
}

// podsToRemove lists the node's pods, and returns those that the drain must remove.
func (n Node) podsToRemove(ctx context.Context, d Drain) ([]corev1.Pod, error) {
	all, err := n.listPods(ctx, d.Selector)
	if err != nil {
		return nil, err
	}
	pods := classifyPods(all)
	if err := d.check(ctx, pods); err != nil {
		return nil, err
	}
	return pods.toRemove, nil
}

func podName(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }
