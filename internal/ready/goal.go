// Package ready waits for objects to become ready, and says why when they don't.
//
// Judging an object (Goal.Judge) is apart from following it on the server (Waiter).
package ready

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/cluster"
)

// Goal is what a wait waits for. The zero Goal is the kind's own readiness.
type Goal struct {
	// Condition replaces the kind's own readiness. One with no Type is ignored.
	Condition *Condition
	// Rule replaces the kind's own readiness, for a caller that knows the kind better.
	Rule func(*unstructured.Unstructured) State
	// Absent waits until the object is gone.
	Absent bool
	// Scaled also waits for the pods of a ReplicaSet or ReplicationController, which are otherwise ready once they exist.
	Scaled bool
	// Strict ends the wait at the first image that can't be pulled, or the first crash loop.
	Strict bool

	// clauses, from ParseGoal, replace the kind's own readiness.
	clauses []clause
	// orGone is set if the object's absence is one of several ways to meet the clauses.
	orGone bool
}

// Explicit reports whether the goal comes from ParseGoal. Nothing but meeting it ends such a wait well.
func (g Goal) Explicit() bool { return len(g.clauses) > 0 }

// Phase is how an object stands towards a goal.
type Phase string

// The phases of an object.
const (
	// Pending may still meet the goal.
	Pending Phase = "pending"
	// Met meets the goal.
	Met Phase = "met"
	// Failed is not worth waiting for.
	Failed Phase = "failed"
)

// State is a phase, and a few words on it such as "2 of 3 ready".
type State struct {
	Phase   Phase
	Summary string
	// assumed marks a verdict on a custom resource that has no status to judge.
	assumed bool
}

func state(phase Phase, format string, args ...any) State {
	return State{Phase: phase, Summary: fmt.Sprintf(format, args...)}
}

var (
	podKind             = schema.GroupKind{Kind: "Pod"}
	jobKind             = schema.GroupKind{Group: "batch", Kind: "Job"}
	deploymentKind      = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	daemonSetKind       = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	statefulSetKind     = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	clusterOperatorKind = schema.GroupKind{Group: "config.openshift.io", Kind: "ClusterOperator"}
)

// judges is keyed by group too: a custom kind that is also called Job or Deployment has another status.
var judges = map[schema.GroupKind]func(*unstructured.Unstructured) State{
	podKind:             judgePod,
	jobKind:             judgeJob,
	deploymentKind:      judgeDeployment,
	daemonSetKind:       judgeDaemonSet,
	statefulSetKind:     judgeStatefulSet,
	clusterOperatorKind: judgeClusterOperator,
	// OpenKruise's workloads copy the status of their namesakes.
	{Group: "apps.kruise.io", Kind: "DaemonSet"}:   judgeDaemonSet,
	{Group: "apps.kruise.io", Kind: "StatefulSet"}: judgeStatefulSet,
}

func kindOf(object *unstructured.Unstructured) schema.GroupKind {
	return object.GroupVersionKind().GroupKind()
}

// Blocks reports whether an object of this kind can exist without meeting the goal.
func (g Goal) Blocks(r cluster.Resource) bool {
	return g.Absent || g.Explicit() || g.hasCondition() || g.judgeOf(schema.GroupKind{Group: r.Group, Kind: r.Kind}) != nil
}

// Evaluate says how an object stands. A nil object is one that doesn't exist.
func (g Goal) Evaluate(object *unstructured.Unstructured) State {
	switch {
	case object == nil && (g.Absent || g.orGone):
		return state(Met, "gone")
	case object == nil:
		return state(Pending, "it does not exist")
	case g.Absent:
		return judgeTerminating(object)
	}
	judged := state(Met, "exists")
	if g.hasCondition() {
		judged = g.Condition.judge(object)
	} else if judge := g.judgeOf(kindOf(object)); judge != nil {
		judged = judge(object)
	}
	if judged.Phase == Pending && g.endsAtStuckPod() && kindOf(object) == podKind {
		if cause := stuck(asPod(object)); cause != "" {
			return state(Failed, "%s", cause)
		}
	}
	return judged
}

func (g Goal) judgeOf(kind schema.GroupKind) func(*unstructured.Unstructured) State {
	if g.Explicit() {
		return func(object *unstructured.Unstructured) State { return judgeClauses(g.clauses, object) }
	}
	if g.Rule != nil {
		return g.Rule
	}
	if g.Scaled && (kind == replicaSetKind || kind == replicationControllerKind) {
		return judgeReplicaSet
	}
	return judges[kind]
}

func (g Goal) hasCondition() bool {
	return g.Condition != nil && g.Condition.Type != ""
}

// endsAtStuckPod is false where the goal is itself a failure, since a stuck pod may be the way to it.
func (g Goal) endsAtStuckPod() bool {
	if !g.Strict || g.Absent {
		return false
	}
	if g.Explicit() {
		return slices.ContainsFunc(g.clauses, func(c clause) bool { return c.needsPods })
	}
	return !g.hasCondition() || g.Condition.needsPods()
}

func judgeTerminating(object *unstructured.Unstructured) State {
	if object.GetDeletionTimestamp() == nil {
		return state(Pending, "it still exists")
	}
	if held := namespaceConditions(object); held != "" {
		return state(Pending, "its deletion is held up (%s)", held)
	}
	finalizers := object.GetFinalizers()
	// A Namespace keeps its own in the spec.
	inSpec, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "finalizers")
	finalizers = append(finalizers, inSpec...)
	if len(finalizers) > 0 {
		return state(Pending, "its deletion waits for the finalizers %s", strings.Join(finalizers, ", "))
	}
	return state(Pending, "it is still being deleted")
}

// namespaceConditions says what a Namespace's controller is waiting for. It is empty for any other kind.
func namespaceConditions(object *unstructured.Unstructured) string {
	var namespace corev1.Namespace
	if kind := object.GetKind(); kind != "Namespace" && kind != "Project" || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &namespace) != nil {
		return ""
	}
	var messages []string
	for _, condition := range namespace.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			messages = append(messages, condition.Message)
		}
	}
	return strings.Join(messages, "; ")
}
