package ready

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// unobserved is the state of an object whose status describes an earlier generation.
var unobserved = State{Phase: Pending, Summary: "its controller has not seen the latest change"}

// observed reports whether the object's controller has seen its current generation.
func observed(object *unstructured.Unstructured) bool {
	return statusCount(object, "observedGeneration") >= object.GetGeneration()
}

// statusCount returns an integer field of the object's status, or 0.
func statusCount(object *unstructured.Unstructured, name string) int64 {
	return number(object.Object, "status", name)
}

// evaluateDeployment returns Met when all of a Deployment's replicas are updated and available, and no old pod is left.
// The replicas of a paused Deployment need not be updated.
func evaluateDeployment(object *unstructured.Unstructured) State {
	if !observed(object) {
		return unobserved
	}
	want := number(object.Object, "spec", "replicas")
	// A paused Deployment starts no rollout, so the pods that it has are all there is to wait for.
	paused := field(object.Object, "spec", "paused") == true
	var result State
	updated := statusCount(object, "updatedReplicas")
	total := statusCount(object, "replicas")
	available := statusCount(object, "availableReplicas")
	switch {
	case updated < want && !paused:
		result = newState(Pending, "%d of %d updated", updated, want)
	case available < want:
		result = newState(Pending, "%d of %d ready", available, want)
	case total > want:
		result = newState(Pending, "%d of %d pods still to be replaced or removed", total-want, total)
	default:
		return newState(Met, "%d of %d ready", available, want)
	}
	if failure := findCondition(object, "ReplicaFailure"); failure.hasStatus(isTrue) {
		result.Summary += failure.detail()
	} else if progress := findCondition(object, "Progressing"); progress.hasStatus(isFalse) || paused {
		result.Summary += progress.detail()
	}
	return result
}

// evaluateDaemonSet is met when every node that should run the pod has an updated and available one.
func evaluateDaemonSet(object *unstructured.Unstructured) State {
	if !observed(object) {
		return unobserved
	}
	want := statusCount(object, "desiredNumberScheduled")
	updated := statusCount(object, "updatedNumberScheduled")
	available := statusCount(object, "numberAvailable")
	switch {
	case updated < want:
		return newState(Pending, "%d of %d updated", updated, want)
	case available < want:
		return newState(Pending, "%d of %d ready", available, want)
	}
	return newState(Met, "%d of %d ready", want, want)
}

// evaluateStatefulSet is met when all replicas are ready, and those at or above the partition are updated. With the OnDelete
// strategy, the pods only have to exist.
func evaluateStatefulSet(object *unstructured.Unstructured) State {
	if !observed(object) {
		return unobserved
	}
	want := number(object.Object, "spec", "replicas")
	total := statusCount(object, "replicas")
	if total > want {
		return newState(Pending, "%d of %d pods still to be removed", total-want, total)
	}
	if text(object.Object, "spec", "updateStrategy", "type") == "OnDelete" {
		if total < want {
			return newState(Pending, "%d of %d created", total, want)
		}
		return newState(Met, "%d of %d created", total, want)
	}
	partition := number(object.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	updated := statusCount(object, "updatedReplicas")
	ready := statusCount(object, "readyReplicas")
	switch {
	case ready < want:
		return newState(Pending, "%d of %d ready", ready, want)
	case updated < want-partition:
		return newState(Pending, "%d of %d updated", updated, want-partition)
	}
	return newState(Met, "%d of %d ready", want, want)
}

// evaluateJob is met when a Job is Complete, and fails when it is Failed.
func evaluateJob(object *unstructured.Unstructured) State {
	if findCondition(object, "Complete").hasStatus(isTrue) {
		return newState(Met, "the Job completed")
	}
	if failed := findCondition(object, "Failed"); failed.hasStatus(isTrue) {
		return newState(Failed, "the Job failed%s", failed.detail())
	}
	if field(object.Object, "spec", "suspend") == true {
		return newState(Pending, "the Job is suspended")
	}
	return newState(Pending, "%d active, %d succeeded, %d failed",
		statusCount(object, "active"), statusCount(object, "succeeded"), statusCount(object, "failed"))
}

// evaluateClusterOperator is met when an OpenShift ClusterOperator is Available, and neither Progressing nor Degraded.
func evaluateClusterOperator(object *unstructured.Unstructured) State {
	for _, want := range []Condition{{Type: "Available"}, {Type: "Progressing", Status: isFalse}, {Type: "Degraded", Status: isFalse}} {
		if result := want.match(object); result.Phase != Met {
			return result
		}
	}
	return newState(Met, "available")
}
