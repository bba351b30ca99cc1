// Package ready waits for objects to become ready, and says why when they don't.
//
// Goal.Evaluate decides the state of one object, and sends no request. Waiter follows objects on the server.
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

// Explicit reports whether the goal comes from ParseGoal. Such a wait succeeds only by meeting the goal.
func (g Goal) Explicit() bool { return len(g.clauses) > 0 }

// ReplacesReadiness reports whether the goal is something other than the kind's own readiness.
func (g Goal) ReplacesReadiness() bool { return g.Explicit() || g.hasCondition() }

// Phase says whether an object meets a goal.
type Phase string

// The phases of an object.
const (
	// Pending means that the object may still meet the goal.
	Pending Phase = "pending"
	// Met means that the object meets the goal.
	Met Phase = "met"
	// Failed means that waiting longer will not help.
	Failed Phase = "failed"
)

// State is a phase with a short summary, such as "2 of 3 ready".
type State struct {
	Phase   Phase
	Summary string
	// assumed is set for a custom resource that is taken to be ready only because it has no status.
	assumed bool
}

// newState returns a State with a formatted summary.
func newState(phase Phase, format string, args ...any) State {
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

// readinessRules holds the rule of each kind that has one. The key includes the group, since a custom kind that is also called
// Job or Deployment has a different status.
var readinessRules = map[schema.GroupKind]func(*unstructured.Unstructured) State{
	podKind:             evaluatePod,
	jobKind:             evaluateJob,
	deploymentKind:      evaluateDeployment,
	daemonSetKind:       evaluateDaemonSet,
	statefulSetKind:     evaluateStatefulSet,
	clusterOperatorKind: evaluateClusterOperator,
	// OpenKruise's workloads copy the status of their namesakes.
	{Group: "apps.kruise.io", Kind: "DaemonSet"}:   evaluateDaemonSet,
	{Group: "apps.kruise.io", Kind: "StatefulSet"}: evaluateStatefulSet,
}

func kindOf(object *unstructured.Unstructured) schema.GroupKind {
	return object.GroupVersionKind().GroupKind()
}

// Blocks reports whether an object of this kind can exist without meeting the goal, so that there is something to wait for.
func (g Goal) Blocks(r cluster.Resource) bool {
	return g.Absent || g.Explicit() || g.hasCondition() || g.ruleFor(schema.GroupKind{Group: r.Group, Kind: r.Kind}) != nil
}

// Evaluate returns an object's state with respect to the goal. A nil object is one that doesn't exist.
func (g Goal) Evaluate(object *unstructured.Unstructured) State {
	switch {
	case object == nil && (g.Absent || g.orGone):
		return newState(Met, "gone")
	case object == nil:
		return newState(Pending, "it does not exist")
	case g.Absent:
		return evaluateTerminating(object)
	}
	result := newState(Met, "exists")
	if g.hasCondition() {
		result = g.Condition.evaluate(object)
	} else if rule := g.ruleFor(kindOf(object)); rule != nil {
		result = rule(object)
	}
	if result.Phase == Pending && g.endsAtStuckPod() && kindOf(object) == podKind {
		if cause := stuckReason(asPod(object)); cause != "" {
			return newState(Failed, "%s", cause)
		}
	}
	return result
}

// ruleFor returns the function that evaluates objects of a kind, or nil if they are ready as soon as they exist.
func (g Goal) ruleFor(kind schema.GroupKind) func(*unstructured.Unstructured) State {
	if g.Explicit() {
		return func(object *unstructured.Unstructured) State { return evaluateAll(g.clauses, object) }
	}
	if g.Rule != nil {
		return g.Rule
	}
	if g.Scaled && (kind == replicaSetKind || kind == replicationControllerKind) {
		return evaluateReplicaSet
	}
	return readinessRules[kind]
}

func (g Goal) hasCondition() bool {
	return g.Condition != nil && g.Condition.Type != ""
}

// endsAtStuckPod reports whether a stuck pod fails the wait. That needs Strict, and a goal that is not itself a failure, since
// a stuck pod may be the way to reach one.
func (g Goal) endsAtStuckPod() bool {
	if !g.Strict || g.Absent {
		return false
	}
	if g.Explicit() {
		return slices.ContainsFunc(g.clauses, func(c clause) bool { return c.needsPods })
	}
	return !g.hasCondition() || g.Condition.needsPods()
}

// evaluateTerminating returns the Pending state of an object that should be gone, with what is holding up its deletion.
func evaluateTerminating(object *unstructured.Unstructured) State {
	if object.GetDeletionTimestamp() == nil {
		return newState(Pending, "it still exists")
	}
	if held := namespaceConditions(object); held != "" {
		return newState(Pending, "its deletion is held up (%s)", held)
	}
	finalizers := object.GetFinalizers()
	// A Namespace keeps its own in the spec.
	inSpec, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "finalizers")
	finalizers = append(finalizers, inSpec...)
	if len(finalizers) > 0 {
		return newState(Pending, "its deletion waits for the finalizers %s", strings.Join(finalizers, ", "))
	}
	return newState(Pending, "it is still being deleted")
}

// namespaceConditions returns what blocks the deletion of a Namespace or a Project, or "" for any other kind.
func namespaceConditions(object *unstructured.Unstructured) string {
	if kind := object.GetKind(); kind != "Namespace" && kind != "Project" {
		return ""
	}
	var namespace corev1.Namespace
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &namespace) != nil {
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
