package node

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/base/notice"
)

// classifiedPods is a node's pods, by how a drain treats them. The lists of names hold namespace/name.
type classifiedPods struct {
	toRemove []corev1.Pod
	// mirrors and ofDaemonSets name the pods that stay on the node.
	mirrors, ofDaemonSets []string
	// unmanaged and withEmptyDir name the pods of toRemove whose removal needs an option.
	unmanaged, withEmptyDir []string
}

// classifyPods decides from each pod alone how a drain treats it. kubectl's library also reads a pod's DaemonSet,
// which needs a further permission, and it skips only the DaemonSets of the apps group.
func classifyPods(all []corev1.Pod) classifiedPods {
	var pods classifiedPods
	for _, pod := range all {
		_, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
		switch {
		case isMirror:
			pods.mirrors = append(pods.mirrors, podName(&pod))
		case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
			pods.toRemove = append(pods.toRemove, pod)
		case slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "DaemonSet" }):
			pods.ofDaemonSets = append(pods.ofDaemonSets, podName(&pod))
		default:
			pods.toRemove = append(pods.toRemove, pod)
			if len(pod.OwnerReferences) == 0 {
				pods.unmanaged = append(pods.unmanaged, podName(&pod))
			}
			if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }) {
				pods.withEmptyDir = append(pods.withEmptyDir, podName(&pod))
			}
		}
	}
	return pods
}

// check returns an error if some pods need an option that is not set, with a hint that names those options.
// Otherwise it warns of each class of pods that is not simply removed. Playbooks match these messages.
func (d Drain) check(ctx context.Context, pods classifiedPods) error {
	const noController = "Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet"
	classes := []struct {
		pods                   []string
		allowed                bool
		option, cause, warning string
	}{
		{
			pods:    pods.unmanaged,
			allowed: d.Force,
			option:  "force",
			cause:   "cannot delete " + noController + " (use option force set to yes)",
			warning: "Deleting " + noController,
		},
		{
			pods:    pods.mirrors,
			allowed: true,
			warning: "cannot delete mirror Pods using API server",
		},
		{
			pods:    pods.withEmptyDir,
			allowed: d.DeleteEmptyDirData,
			option:  "delete_emptydir_data",
			cause:   "cannot delete Pods with local storage",
			warning: "Deleting Pods with local storage",
		},
		{
			pods:    pods.ofDaemonSets,
			allowed: d.IgnoreDaemonSets,
			option:  "ignore_daemonsets",
			cause:   "cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes)", // The spelling is kubernetes.core's.
			warning: "Ignoring DaemonSet-managed Pods",
		},
	}
	var causes, options, warnings []string
	for _, class := range classes {
		if len(class.pods) == 0 {
			continue
		}
		names := ": " + strings.Join(class.pods, ",") + "."
		if class.allowed {
			warnings = append(warnings, class.warning+names)
		} else {
			causes = append(causes, class.cause+names)
			options = append(options, class.option+": true")
		}
	}
	if len(causes) > 0 {
		return notice.WithHint(fmt.Errorf("Pod deletion errors: %s", strings.Join(causes, " ")),
			"To drain anyway, set under delete_options: %s.", strings.Join(options, ", "))
	}
	for _, warning := range warnings {
		notice.WarnFirst(ctx, "%s", warning)
	}
	return nil
}
