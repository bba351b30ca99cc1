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

// ownPods is the pods that a workload controls, less those being deleted.
type ownPods struct {
	current, older []corev1.Pod
	// maker creates the current pods, and so has the Events of those that could not be created.
	maker metav1.Object
}

func hasPods(kind schema.GroupKind) bool {
	return kind == deploymentKind || kind == daemonSetKind || kind == statefulSetKind || kind == jobKind
}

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

// podsOf goes by owner, since two workloads may share labels. With an error it returns what it had found.
func podsOf(ctx context.Context, client *cluster.Client, workload *unstructured.Unstructured) (ownPods, error) {
	own := ownPods{maker: workload}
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
					own.maker = set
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
		case metav1.IsControlledBy(pod, own.maker) && ofCurrentRevision(workload, pod):
			own.current = append(own.current, *pod)
		case slices.ContainsFunc(owners, func(owner metav1.Object) bool { return metav1.IsControlledBy(pod, owner) }):
			own.older = append(own.older, *pod)
		}
	}
	return own, nil
}

// sameTemplate finds the current ReplicaSet as the Deployment's controller does.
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
