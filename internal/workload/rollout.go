package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// restartedAnnotation is the pod template's annotation that a restart sets. It is kubectl's, so that the two tools share one.
const restartedAnnotation = "kubectl.kubernetes.io/restartedAt"

// Action is something to do to a rollout. Its value is the verb for messages.
type Action string

// The actions.
const (
	Restart Action = "restart"
	Pause   Action = "pause"
	Resume  Action = "resume"
)

var errPaused = errors.New("it is paused, so no pod would be replaced. Resume it first, with state: resumed")

// Rollout does the action, such as a restart or a pause, to each selected workload. An object's own failure is in its change.
// It then waits with waiter, unless that is nil, an object has failed, or this is a dry run. For Pause it changes waiter's Goal.
func (e Editor) Rollout(ctx context.Context, s query.Selection, action Action, waiter *ready.Waiter) (apply.ChangeSet, error) {
	if err := cmp.Or(e.checkKind(action), e.checkScope(string(action), s)); err != nil {
		return nil, err
	}
	objects, err := e.list(ctx, s)
	if err != nil {
		return nil, err
	}
	// All are checked first: after a task that stopped halfway, the next run would restart some of them again.
	for _, object := range objects {
		if err := action.check(ctx, object); err != nil {
			return nil, err
		}
	}
	changes := apply.Each(ctx, objects, false, func(object *unstructured.Unstructured) *apply.Change {
		return e.applyAction(ctx, object, action)
	})
	if waiter != nil && !e.DryRun && len(changes.Failed()) == 0 {
		if action == Pause {
			waiter.Goal.Rule = pauseObserved
			waiter.Goal.Strict = false
		}
		changes.Await(ctx, waiter.All)
	}
	return changes, nil
}

// checkKind rejects a kind on which Kubernetes does not allow the action.
func (e Editor) checkKind(action Action) error {
	switch {
	case !e.hasHistory():
		return fmt.Errorf("Cannot %s a %s of %s: only a Deployment, DaemonSet or StatefulSet of apps/v1 has a rollout",
			action, e.Resource.Kind, e.Resource.GroupVersion())
	case action != Restart && !e.isDeployment():
		return fmt.Errorf("Cannot %s a %s: Kubernetes pauses only Deployments. To hold its rollout, set its updateStrategy to OnDelete",
			action, e.Resource.Kind)
	}
	return nil
}

// check rejects the restart of a paused object, and warns if the update strategy would keep some of the pods.
func (a Action) check(ctx context.Context, object *unstructured.Unstructured) error {
	if a != Restart {
		return nil
	}
	title := apply.Title(object)
	strategy := nested.Map(object.Object, "spec", "updateStrategy")
	switch partition := nested.Number(strategy, "rollingUpdate", "partition"); {
	case isPaused(object):
		return apply.Failure(string(Restart), title, errPaused, "")
	case nested.Text(strategy, "type") == "OnDelete":
		notice.Warn(ctx, "%s has the update strategy OnDelete, so a pod restarts only when you delete it.", title)
	case partition > 0:
		notice.Warn(ctx, "%s has the partition %d, so the pods below it do not restart.", title, partition)
	}
	return nil
}

// applyAction restarts, pauses or resumes a workload that was just read. A retry after a lost response never restarts it twice.
func (e Editor) applyAction(ctx context.Context, object *unstructured.Unstructured, action Action) *apply.Change {
	// In whole seconds, as kubectl writes it, a second restart within the second would change nothing.
	stamp := time.Now().UTC().Format(time.RFC3339Nano)
	lastPatched := object
	edit := e.edit(object)
	edit.Done = func(_ context.Context, live *unstructured.Unstructured, lost bool) (bool, error) {
		switch {
		case action != Restart:
			return isPaused(live) == (action == Pause), nil
		// Another client's timestamp may have replaced ours. Either way the pods restart, and they must not do so again.
		case lost && restartedAt(live) != restartedAt(lastPatched):
			return true, nil
		case isPaused(live):
			return false, errPaused
		}
		return false, nil
	}
	edit.Send = func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		lastPatched = live
		return e.patch(ctx, live, types.MergePatchType, action.patch(live.GetResourceVersion(), stamp))
	}
	live, changed, err := edit.Run(ctx, object)
	return e.change(string(action), object, live, changed, err)
}

// patch returns the merge patch for the action, with version as its resourceVersion precondition. stamp is the time of a restart.
func (a Action) patch(version, stamp string) map[string]any {
	spec := map[string]any{"paused": a == Pause}
	if a == Restart {
		metadata := map[string]any{"annotations": map[string]any{restartedAnnotation: stamp}}
		spec = map[string]any{"template": map[string]any{"metadata": metadata}}
	}
	return map[string]any{"metadata": map[string]any{"resourceVersion": version}, "spec": spec}
}

// pauseObserved is the wait's rule for a pause. It is met once the controller has seen the pause,
// since a rollout that is paused halfway never becomes ready.
func pauseObserved(object *unstructured.Unstructured) ready.State {
	if nested.Number(object.Object, "status", "observedGeneration") < object.GetGeneration() {
		return ready.State{Phase: ready.Pending, Summary: "its controller has not seen the pause"}
	}
	return ready.State{Phase: ready.Met, Summary: "paused"}
}

func isPaused(object *unstructured.Unstructured) bool {
	return nested.Bool(object.Object, "spec", "paused")
}

func restartedAt(object *unstructured.Unstructured) string {
	return nested.Text(object.Object, "spec", "template", "metadata", "annotations", restartedAnnotation)
}
