package ready

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var unobserved = State{Phase: Pending, Summary: "its controller has not seen the latest change"}

func observed(object *unstructured.Unstructured) bool {
	return count(object, "observedGeneration") >= object.GetGeneration()
}

func count(object *unstructured.Unstructured, name string) int64 {
	return number(object.Object, "status", name)
}

func judgeDeployment(object *unstructured.Unstructured) State {
	if !observed(object) {
		return unobserved
	}
	want := number(object.Object, "spec", "replicas")
	// A paused Deployment starts no rollout, so the pods that it has are all there is to wait for.
	paused := field(object.Object, "spec", "paused") == true
	var judged State
	switch updated, total, available := count(object, "updatedReplicas"), count(object, "replicas"), count(object, "availableReplicas"); {
	case updated < want && !paused:
		judged = state(Pending, "%d of %d updated", updated, want)
	case available < want:
		judged = state(Pending, "%d of %d ready", available, want)
	case total > want:
		judged = state(Pending, "%d of %d pods still to be replaced or removed", total-want, total)
	default:
		return state(Met, "%d of %d ready", available, want)
	}
	if failure := condition(object, "ReplicaFailure"); failure.is(isTrue) {
		judged.Summary += failure.why()
	} else if progress := condition(object, "Progressing"); progress.is(isFalse) || paused {
		judged.Summary += progress.why()
	}
	return judged
}

func judgeDaemonSet(object *unstructured.Unstructured) State {
	if !observed(object) {
		return unobserved
	}
	want := count(object, "desiredNumberScheduled")
	switch updated, available := count(object, "updatedNumberScheduled"), count(object, "numberAvailable"); {
	case updated < want:
		return state(Pending, "%d of %d updated", updated, want)
	case available < want:
		return state(Pending, "%d of %d ready", available, want)
	}
	return state(Met, "%d of %d ready", want, want)
}

func judgeStatefulSet(object *unstructured.Unstructured) State {
	if !observed(object) {
		return unobserved
	}
	want := number(object.Object, "spec", "replicas")
	total := count(object, "replicas")
	if total > want {
		return state(Pending, "%d of %d pods still to be removed", total-want, total)
	}
	if text(object.Object, "spec", "updateStrategy", "type") == "OnDelete" {
		if total < want {
			return state(Pending, "%d of %d created", total, want)
		}
		return state(Met, "%d of %d created", total, want)
	}
	partition := number(object.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	switch updated, ready := count(object, "updatedReplicas"), count(object, "readyReplicas"); {
	case ready < want:
		return state(Pending, "%d of %d ready", ready, want)
	case updated < want-partition:
		return state(Pending, "%d of %d updated", updated, want-partition)
	}
	return state(Met, "%d of %d ready", want, want)
}

func judgeJob(object *unstructured.Unstructured) State {
	if condition(object, "Complete").is(isTrue) {
		return state(Met, "the Job completed")
	}
	if failed := condition(object, "Failed"); failed.is(isTrue) {
		return state(Failed, "the Job failed%s", failed.why())
	}
	if field(object.Object, "spec", "suspend") == true {
		return state(Pending, "the Job is suspended")
	}
	return state(Pending, "%d active, %d succeeded, %d failed", count(object, "active"), count(object, "succeeded"), count(object, "failed"))
}

func judgeClusterOperator(object *unstructured.Unstructured) State {
	for _, want := range []Condition{{Type: "Available"}, {Type: "Progressing", Status: isFalse}, {Type: "Degraded", Status: isFalse}} {
		if judged := want.match(object); judged.Phase != Met {
			return judged
		}
	}
	return state(Met, "available")
}
