package node

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/base/notice"
)

// podOn returns a running pod on a node. It has an owner of this kind, unless that is empty.
func podOn(node, name, ownerKind string) corev1.Pod {
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID("uid-" + name)}}
	pod.Spec.NodeName = node
	if ownerKind != "" {
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: ownerKind}}
	}
	return pod
}

func TestClassifyAndCheckPods(t *testing.T) {
	mirror := podOn("a", "p", "")
	mirror.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: ""}
	withData := podOn("a", "p", "ReplicaSet")
	withData.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	finished := podOn("a", "p", "")
	finished.Status.Phase = corev1.PodSucceeded
	for name, c := range map[string]struct {
		pod     corev1.Pod
		removed bool
		// option is what the pod needs, and warning the start of the warning once that is set.
		option, warning string
	}{
		"a managed pod":     {pod: podOn("a", "p", "ReplicaSet"), removed: true},
		"a finished pod":    {pod: finished, removed: true},
		"a mirror pod":      {pod: mirror, warning: "cannot delete mirror Pods"},
		"an unmanaged pod":  {podOn("a", "p", ""), true, "force", "Deleting Pods not managed"},
		"an emptyDir":       {withData, true, "delete_emptydir_data", "Deleting Pods with local storage"},
		"a DaemonSet's pod": {podOn("a", "p", "DaemonSet"), false, "ignore_daemonsets", "Ignoring DaemonSet-managed Pods"},
	} {
		t.Run(name, func(t *testing.T) {
			pods := classifyPods([]corev1.Pod{c.pod})
			if removed := len(pods.toRemove) == 1; removed != c.removed {
				t.Errorf("removed: %t", removed)
			}
			err := Drain{}.check(t.Context(), pods)
			if (err != nil) != (c.option != "") || !strings.Contains(notice.HintOf(err), c.option) {
				t.Errorf("with no options, got %v and the hint %q", err, notice.HintOf(err))
			}

			var log notice.Log
			allowing := Drain{
				Force:              c.option == "force",
				DeleteEmptyDirData: c.option == "delete_emptydir_data",
				IgnoreDaemonSets:   c.option == "ignore_daemonsets",
			}
			err = allowing.check(notice.With(t.Context(), &log), pods)
			warning := strings.Join(log.Warnings(), "\n")
			if err != nil || (warning != "") != (c.warning != "") || !strings.HasPrefix(warning, c.warning) {
				t.Errorf("with its option, got %v and the warning %q", err, warning)
			}
		})
	}
}
