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
	// statusGrace is the time that a new custom resource's controller has to write a first status.
	statusGrace = 5 * time.Second
	// newFor is longer than the grace, since the server's clock is not ours.
	newFor = 30 * time.Second
)

var deploymentConfigKind = schema.GroupKind{Group: "apps.openshift.io", Kind: "DeploymentConfig"}

// judgeAnyKind prefers our own judges, since kstatus calls a running Job and a failed pod current.
func judgeAnyKind(object *unstructured.Unstructured) State {
	kind := kindOf(object)
	judge := Goal{Scaled: true}.judgeOf(kind)
	switch {
	case object.GetDeletionTimestamp() != nil:
		return state(Pending, "it is being deleted")
	case kind == deploymentConfigKind:
		judge = judgeDeployment
	case judge == nil:
		judge = judgeByConvention
	}
	return judge(object)
}

func judgeByConvention(object *unstructured.Unstructured) State {
	result, err := status.Compute(object)
	switch {
	case err == nil && result.Status == status.FailedStatus:
		return state(Failed, "it has failed%s", reported{message: result.Message}.why())
	case err == nil && result.Status != status.CurrentStatus:
		return state(Pending, "not ready%s", reported{message: result.Message}.why())
	case condition(object, "Ready").Type != "":
		// kstatus misses a condition's own generation, and cannot read a status that is a boolean.
		return Condition{Type: "Ready"}.match(object)
	case err != nil:
		return state(Failed, "its status is not in the usual form, so ready cannot judge it; wait for a condition or a JSONPath")
	}
	reports, _ := object.Object["status"].(map[string]any)
	return State{Phase: Met, Summary: "ready", assumed: len(reports) == 0 && !scheme.Scheme.IsGroupRegistered(kindOf(object).Group)}
}

// judge holds back a verdict that rests only on a new object's lack of a status.
func (g *group) judge(object *unstructured.Unstructured) State {
	judged := g.Goal.Evaluate(object)
	if judged.assumed && time.Since(object.GetCreationTimestamp().Time) < newFor &&
		time.Since(g.formed) < statusGrace && time.Since(g.started) < g.Timeout {
		return State{Phase: Pending, Summary: "it has no status yet", assumed: true}
	}
	return judged
}

// endGrace reads again what judge held back, since an object that gets no status sends no event.
func (g *group) endGrace(ctx context.Context) {
	_ = parallel.Sleep(ctx, statusGrace-time.Since(g.formed))
	for _, m := range g.pendingNow() {
		if m.state.assumed && ctx.Err() == nil {
			_ = g.getEach(ctx) // After a fault, the feed's next read does the same.
			return
		}
	}
}
