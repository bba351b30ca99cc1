package node

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"kubeplay/internal/base/notice"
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
	// Terminating were still shutting down at the deadline.
	Terminating []string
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
	drained.Cordon, err = n.Cordon(ctx, true)
	if err != nil {
		return drained, err
	}
	if drained.Cordon.Changed() && !n.DryRun {
		// A pod may have arrived just before the cordon.
		pods, err = n.podsToRemove(ctx, d)
		if err != nil {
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
	notice.ReportWhile(ctx, describe, func() { drained.Removed, drained.Terminating, err = n.remove(ctx, d, pods, &line) })
	return drained, err
}

func (n Node) pods(ctx context.Context, selector string) ([]corev1.Pod, error) {
	onNode := metav1.ListOptions{LabelSelector: selector, FieldSelector: fields.OneTermEqualSelector("spec.nodeName", n.Name).String()}
	list, err := n.Client.Typed().CoreV1().Pods(metav1.NamespaceAll).List(ctx, onNode)
	if err != nil {
		return nil, fmt.Errorf("Failed to list the pods of node %s: %w", n.Name, err)
	}
	// A caching proxy may ignore the field selector, and another node's pods must never be evicted.
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName != n.Name }), nil
}

// podsToRemove judges each pod by itself. kubectl's library also reads its DaemonSet, which takes a further right,
// and spares only those of the apps group.
func (n Node) podsToRemove(ctx context.Context, d Drain) ([]corev1.Pod, error) {
	all, err := n.pods(ctx, d.Selector)
	if err != nil {
		return nil, err
	}
	var pods []corev1.Pod
	var mirrors, ofDaemonSets, unmanaged, withData []string
	for _, pod := range all {
		_, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
		switch {
		case isMirror:
			mirrors = append(mirrors, title(&pod))
			continue
		case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		case slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "DaemonSet" }):
			ofDaemonSets = append(ofDaemonSets, title(&pod))
			continue
		default:
			if len(pod.OwnerReferences) == 0 {
				unmanaged = append(unmanaged, title(&pod))
			}
			if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }) {
				withData = append(withData, title(&pod))
			}
		}
		pods = append(pods, pod)
	}
	const noController = "Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet"
	var causes, options, warnings []string
	for _, group := range []struct {
		pods                     []string
		allowed                  bool
		option, refusal, warning string
	}{
		{unmanaged, d.Force, "force", "cannot delete " + noController + " (use option force set to yes)", "Deleting " + noController},
		{mirrors, true, "", "", "cannot delete mirror Pods using API server"},
		{withData, d.DeleteEmptyDirData, "delete_emptydir_data", "cannot delete Pods with local storage", "Deleting Pods with local storage"},
		{ofDaemonSets, d.IgnoreDaemonSets, "ignore_daemonsets", "cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes)", "Ignoring DaemonSet-managed Pods"},
	} {
		if names := ": " + strings.Join(group.pods, ",") + "."; group.pods != nil && group.allowed {
			warnings = append(warnings, group.warning+names)
		} else if group.pods != nil {
			causes = append(causes, group.refusal+names)
			options = append(options, group.option+": true")
		}
	}
	if causes != nil {
		return nil, notice.WithHint(fmt.Errorf("Pod deletion errors: %s", strings.Join(causes, " ")),
			"To drain all the same, set under delete_options: %s.", strings.Join(options, ", "))
	}
	for _, warning := range warnings {
		notice.WarnFirst(ctx, "%s", warning)
	}
	return pods, nil
}

func title(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }
