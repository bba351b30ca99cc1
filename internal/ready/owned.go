package ready

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/cluster"
)

// ownedPods holds the pods that a workload controls, by revision. It omits those being deleted.
type ownedPods struct {
	current, older []corev1.Pod
	// creator is the object that creates the current pods, and so has the Events about pods that could not be created. For a
	// Deployment, that is its current ReplicaSet.
	creator metav1.Object
}

// hasPods reports whether podsOf supports the kind.
func hasPods(kind schema.GroupKind) bool {
	return kind == deploymentKind || kind == daemonSetKind || kind == statefulSetKind || kind == jobKind
}

// podSelector returns a workload's spec.selector. A malformed one gives a selector that matches nothing.
func podSelector(workload *unstructured.Unstructured) labels.Selector {
	fields, _ := field(workload.Object, "spec", "selector").(map[string]any)
	var spec metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec) != nil {
		return labels.Nothing()
	}
	selector, err := metav1.LabelSelectorAsSelector(&spec)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// podsOf lists a workload's pods. It checks their owner references, since two workloads may share labels. After an error it
// returns what it has found so far.
func podsOf(ctx context.Context, client *cluster.Client, workload *unstructured.Unstructured) (ownedPods, error) {
	own := ownedPods{creator: workload}
	selected := metav1.ListOptions{LabelSelector: podSelector(workload).String()}
	owners := []metav1.Object{workload}
	if kindOf(workload) == deploymentKind {
		sets, err := client.Typed().AppsV1().ReplicaSets(workload.GetNamespace()).List(ctx, selected)
		if err != nil {
			return own, err
		}
		for i := range sets.Items {
			if set := &sets.Items[i]; metav1.IsControlledBy(set, workload) {
				owners = append(owners, set)
				if sameTemplate(workload, set) {
					own.creator = set
				}
			}
		}
	}
	found, err := client.Typed().CoreV1().Pods(workload.GetNamespace()).List(ctx, selected)
	if err != nil {
		return own, err
	}
	for i := range found.Items {
		switch pod := &found.Items[i]; {
		case pod.DeletionTimestamp != nil:
		case metav1.IsControlledBy(pod, own.creator) && ofCurrentRevision(workload, pod):
			own.current = append(own.current, *pod)
		case slices.ContainsFunc(owners, func(owner metav1.Object) bool { return metav1.IsControlledBy(pod, owner) }):
			own.older = append(own.older, *pod)
		}
	}
	return own, nil
}

// UnreadyOutdatedPods returns the pods of a workload that are neither ready nor of its current revision.
// It returns none until the workload's controller has seen the latest change.
func UnreadyOutdatedPods(ctx context.Context, client *cluster.Client, workload *unstructured.Unstructured) ([]corev1.Pod, error) {
	if !observed(workload) {
		return nil, nil
	}
	own, err := podsOf(ctx, client, workload)
	return slices.DeleteFunc(own.older, func(pod corev1.Pod) bool { return podProblem(&pod) == "" }), err
}

// sameTemplate reports whether a ReplicaSet is the Deployment's current one. It compares pod templates, as the controller does.
func sameTemplate(workload *unstructured.Unstructured, set *appsv1.ReplicaSet) bool {
	var deployment appsv1.Deployment
	if runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Object, &deployment) != nil {
		return false
	}
	want := deployment.Spec.Template
	have := set.Spec.Template.DeepCopy()
	delete(want.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(have.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return equality.Semantic.DeepEqual(&want, have)
}

// ofCurrentRevision reports whether a pod has the current revision of a StatefulSet or a DaemonSet. It is true for other kinds.
func ofCurrentRevision(workload *unstructured.Unstructured, pod *corev1.Pod) bool {
	switch kindOf(workload) {
	case statefulSetKind:
		return observed(workload) && pod.Labels[appsv1.StatefulSetRevisionLabel] == text(workload.Object, "status", "updateRevision")
	case daemonSetKind:
		return pod.Labels["pod-template-generation"] == workload.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
	default:
		return true
	}
}
