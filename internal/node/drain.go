package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/drain"

	"kubeplay/internal/notice"
)

// Drain says which pods must leave a node, and how.
type Drain struct {
	Selector           string
	Force              bool
	IgnoreDaemonSets   bool
	DeleteEmptyDirData bool
	DisableEviction    bool
	// Grace, in seconds, replaces each pod's own unless it is nil.
	Grace *int64
	// Wait says to stay until the pods are gone, and not only until they are told to go.
	Wait bool
	// Timeout bounds the retries and the wait together. Zero is no limit.
	Timeout time.Duration
	// Poll is the longest pause between two tries.
	Poll time.Duration
}

// Drained is how far a drain got. Pods are given as namespace/name.
type Drained struct {
	Cordon Change
	// Removed were told to go by this drain.
	Removed []string
	// Lingering were still shutting down at the deadline.
	Lingering []string
}

// Drain cordons the node and removes its pods. If the options forbid removing one, it leaves the node as it was.
func (n Node) Drain(ctx context.Context, d Drain) (drained Drained, err error) {
	if _, err := n.get(ctx); err != nil {
		return drained, err
	}
	pods, err := n.podsToRemove(ctx, d)
	if err != nil {
		return drained, err
	}
	if drained.Cordon, err = n.Cordon(ctx, true); err != nil {
		return drained, err
	}
	if drained.Cordon.Changed() && !n.DryRun {
		// A pod may have arrived just before the cordon.
		if pods, err = n.podsToRemove(ctx, d); err != nil {
			if _, stuck := n.Cordon(context.WithoutCancel(ctx), false); stuck != nil {
				return drained, fmt.Errorf("%w The node stays cordoned: %w", err, stuck)
			}
			return Drained{}, err
		}
	}
	var line atomic.Value
	describe := func(context.Context) string {
		latest, _ := line.Load().(string)
		return latest
	}
	notice.While(ctx, describe, func() { drained.Removed, drained.Lingering, err = n.remove(ctx, d, pods, &line) })
	return drained, err
}

func (n Node) podsToRemove(ctx context.Context, d Drain) ([]corev1.Pod, error) {
	// The library stops at a pod's first objection, so those that can coincide are raised below.
	helper := drain.Helper{
		Ctx: ctx, Client: n.Client.Typed(), PodSelector: d.Selector, ChunkSize: 500, Out: io.Discard, ErrOut: io.Discard,
		IgnoreAllDaemonSets: d.IgnoreDaemonSets, Force: true, DeleteEmptyDirData: true,
	}
	list, objections := helper.GetPodsForDeletion(n.Name)
	if list == nil {
		return nil, fmt.Errorf("Failed to list the pods of node %s: %w", n.Name, errors.Join(objections...))
	}
	var causes, unmanaged, withData []string
	for _, objection := range objections {
		causes = append(causes, strings.Replace(objection.Error(), "use --ignore-daemonsets", "set ignore_daemonsets: true", 1))
	}
	pods := list.Pods()
	for _, pod := range pods {
		if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		if !d.Force && metav1.GetControllerOf(&pod) == nil {
			unmanaged = append(unmanaged, title(&pod))
		}
		if !d.DeleteEmptyDirData && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }) {
			withData = append(withData, title(&pod))
		}
	}
	if unmanaged != nil {
		causes = append(causes, "cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet "+
			"(set force: true to lose them): "+strings.Join(unmanaged, ", "))
	}
	if withData != nil {
		causes = append(causes, "cannot delete Pods with local storage (set delete_emptydir_data: true to lose it): "+strings.Join(withData, ", "))
	}
	if causes != nil {
		slices.Sort(causes)
		return nil, fmt.Errorf("Pod deletion errors: %s.", strings.Join(causes, "; "))
	}
	for warning := range strings.SplitSeq(list.Warnings(), "; ") {
		if warning != "" {
			notice.Warn(ctx, "Draining %s: %s.", n.Name, warning)
		}
	}
	return pods, nil
}

func title(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }
