package ready

import (
	"context"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"kubeplay/internal/base/parallel"
)

const (
	// statusGrace is how long a wait gives a new custom resource's controller to write a first status.
	statusGrace = 5 * time.Second
	// newObjectAge is the age up to which an object counts as new. It is longer than statusGrace, to allow for clock skew.
	newObjectAge = 30 * time.Second
)

var deploymentConfigKind = schema.GroupKind{Group: "apps.openshift.io", Kind: "DeploymentConfig"}

// evaluateAnyKind implements the entry "ready". It uses our own rule for the kind if there is one, and otherwise kstatus. Our
// rules come first because kstatus calls a running Job and a failed pod Current.
func evaluateAnyKind(object *unstructured.Unstructured) State {
	kind := kindOf(object)
	rule := Goal{Scaled: true}.ruleFor(kind)
	switch {
	case object.GetDeletionTimestamp() != nil:
		return newState(Pending, "it is being deleted")
	case kind == deploymentConfigKind:
		rule = evaluateDeployment
	case rule == nil:
		rule = evaluateWithKstatus
	}
	return rule(object)
}

// evaluateWithKstatus evaluates an object by the usual status conventions. A custom resource with no status at all is Met, but
// the state is marked as assumed.
func evaluateWithKstatus(object *unstructured.Unstructured) State {
	result, err := status.Compute(object)
	switch {
	case err == nil && result.Status == status.FailedStatus:
		return newState(Failed, "it has failed%s", liveCondition{message: result.Message}.detail())
	case err == nil && result.Status != status.CurrentStatus:
		return newState(Pending, "not ready%s", liveCondition{message: result.Message}.detail())
	case findCondition(object, "Ready").Type != "":
		// kstatus misses a condition's own generation, and cannot read a status that is a boolean.
		return Condition{Type: "Ready"}.match(object)
	case err != nil:
		return newState(Failed, "its status is not in the usual form, so ready cannot evaluate it; wait for a condition or a JSONPath")
	}
	statusFields, _ := object.Object["status"].(map[string]any)
	isCustom := !scheme.Scheme.IsGroupRegistered(kindOf(object).Group)
	return State{Phase: Met, Summary: "ready", assumed: isCustom && len(statusFields) == 0}
}

// evaluate is Goal.Evaluate with a grace period: a new object that is only assumed to be ready stays Pending for statusGrace.
func (g *group) evaluate(object *unstructured.Unstructured) State {
	if g.isAssumedMet(g.scope, object) {
		return State{Phase: Met, Summary: "predicted"}
	}
	result := g.Goal.Evaluate(object)
	if !result.assumed {
		return result
	}
	isNew := time.Since(object.GetCreationTimestamp().Time) < newObjectAge
	inGrace := time.Since(g.formed) < statusGrace && time.Since(g.started) < g.Timeout
	if isNew && inGrace {
		return State{Phase: Pending, Summary: "it has no status yet", assumed: true}
	}
	return result
}

// rereadAfterGrace waits for the grace period to end, and reads the members again if any is still waiting for a first status.
// An object that never gets a status causes no watch event.
func (g *group) rereadAfterGrace(ctx context.Context) {
	_ = parallel.Sleep(ctx, statusGrace-time.Since(g.formed))
	for _, m := range g.pendingCopies() {
		if m.state.assumed && ctx.Err() == nil {
			_ = g.getEach(ctx) // If this fails, the watcher's next read has the same effect.
			return
		}
	}
}
