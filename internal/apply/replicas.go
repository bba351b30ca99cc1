package apply

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
)

// Replicas returns an object's spec.replicas, or 0 if it has none.
func Replicas(object *unstructured.Unstructured) int64 {
	return nested.Number(object.Object, "spec", "replicas")
}

// WithReplicas returns a copy of an object with this spec.replicas.
func WithReplicas(object *unstructured.Unstructured, replicas int64) *unstructured.Unstructured {
	object = object.DeepCopy()
	_ = unstructured.SetNestedField(object.Object, replicas, "spec", "replicas") // The spec of an object that scales is a mapping.
	return object
}

// ScalingBetween returns the change to spec.replicas and its owners between two versions of an object, as a Write that
// changes nothing else.
func ScalingBetween(resource cluster.Resource, earlier, later *unstructured.Unstructured) Write {
	write := Write{Resource: resource, Before: earlier.DeepCopy(), After: WithReplicas(earlier, Replicas(later))}
	write.Before.SetManagedFields(replicasOwners(earlier))
	write.After.SetManagedFields(replicasOwners(later))
	return write
}

// replicasOwners returns the managedFields of an object, reduced to spec.replicas.
func replicasOwners(object *unstructured.Unstructured) (owners []metav1.ManagedFieldsEntry) {
	replicas := fieldpath.MakePathOrDie("spec", "replicas")
	for _, entry := range object.GetManagedFields() {
		if fieldSet(entry).Has(replicas) {
			owners = append(owners, withFields(entry, fieldpath.NewSet(replicas)))
		}
	}
	return owners
}
