package rollback

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/ready"
)

// stuckPodPoll is the pause between two looks at the pods of a StatefulSet.
const stuckPodPoll = time.Second

var (
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	jobKind         = schema.GroupKind{Group: "batch", Kind: "Job"}
)

// awaited is one object of the old state.
type awaited struct {
	target ready.Target
	// before is the object as it was before the task.
	before *unstructured.Unstructured
}

// awaitOldState waits, under one deadline, for the restored objects, and for the unchanged ones that were ready before the task.
// It returns why each that is not ready is not.
//
// An object must meet the task's goal if it did so before. Otherwise the goal is about the new release, as a JSONPath that
// names its version is, and the readiness of the object's kind takes its place. An object that was ready as its kind defines it
// must be so again in any case, since a goal such as Available also holds while the failed release's pods are still there.
func (r *run) awaitOldState(ctx context.Context) []string {
	if r.applier.DryRun || r.applier.Waiter == nil {
		return nil
	}
	byTask := *r.applier.Waiter
	// A pod that crashed on the new settings may still recover.
	byTask.Goal.Strict = false
	byKind := byTask
	byKind.Goal = ready.Goal{}

	var forGoal, forReadiness []awaited
	add := func(a awaited, restored bool) {
		metGoal := byTask.Goal.ReplacesReadiness() && byTask.Goal.Evaluate(a.before).Phase == ready.Met
		if metGoal {
			forGoal = append(forGoal, a)
		}
		if restored && !metGoal || byKind.Goal.Evaluate(a.before).Phase == ready.Met {
			forReadiness = append(forReadiness, a)
		}
	}
	waiting, stopWaiting := context.WithCancel(ctx)
	var unblocking sync.WaitGroup
	for _, o := range r.objects {
		if !slices.Contains([]state{undone, ownersLeft, scaleLeft}, o.state) || o.isCreated() {
			continue
		}
		a := awaited{target: targetOf(o.items[0], o.live), before: o.writes[0].Before}
		add(a, true)
		if o.member.GroupKind == statefulSetKind {
			unblocking.Go(func() { r.replaceStuckPods(waiting, a) })
		}
	}
	for _, it := range r.unchanged {
		before := it.BeforeTask()
		// A Job that has completed stays so, and its ttlSecondsAfterFinished may have removed it.
		if before == nil || before.GroupVersionKind().GroupKind() == jobKind {
			continue
		}
		target := targetOf(it, before)
		target.Known = nil // The wait would end at once on that old version.
		add(awaited{target: target, before: before}, false)
	}

	var unready [2][]string
	var waits sync.WaitGroup
	waits.Go(func() { unready[0] = await(ctx, byTask, forGoal) })
	waits.Go(func() { unready[1] = await(ctx, byKind, forReadiness) })
	waits.Wait()
	stopWaiting()
	unblocking.Wait()
	return slices.Concat(unready[:]...)
}

// targetOf returns an item's object as the target of a wait.
func targetOf(it *apply.Item, live *unstructured.Unstructured) ready.Target {
	return ready.Target{Resource: it.Resource, Namespace: live.GetNamespace(), Name: live.GetName(), Known: live}
}

// await waits for those of the objects that have anything to wait for, and returns why each that is not ready is not.
func await(ctx context.Context, waiter ready.Waiter, objects []awaited) (unready []string) {
	objects = slices.DeleteFunc(objects, func(a awaited) bool { return !waiter.Goal.Blocks(a.target.Resource) })
	if len(objects) == 0 {
		return nil
	}
	targets := make([]ready.Target, len(objects))
	for i, a := range objects {
		targets[i] = a.target
	}
	for i, outcome := range waiter.All(ctx, targets) {
		switch {
		case outcome.Err == nil:
		case waiter.Goal.Evaluate(objects[i].before).Phase == ready.Met:
			unready = append(unready, outcome.Err.Error())
		default:
			unready = append(unready, fmt.Sprintf("%v (it was not ready before the task either)", outcome.Err))
		}
	}
	return unready
}

// replaceStuckPods deletes each pod of a restored StatefulSet that is of the failed revision and not ready, until ctx ends.
// The controller would wait for such a pod for ever, and not replace it (kubernetes/kubernetes#67250).
func (r *run) replaceStuckPods(ctx context.Context, a awaited) {
	if nested.Text(a.before.Object, "spec", "updateStrategy", "type") == string(appsv1.OnDeleteStatefulSetStrategyType) {
		return
	}
	for {
		err := r.deleteStuckPods(ctx, a)
		if apierrors.IsForbidden(err) {
			notice.Warn(ctx, "%s may need its pods of the failed revision deleted, which the task cannot do: %v",
				apply.Title(a.before), err)
			return
		}
		// After any other error the next round tries again, and the wait reports a StatefulSet that stays stuck.
		if parallel.Sleep(ctx, stuckPodPoll) != nil {
			return
		}
	}
}

// deleteStuckPods is one round of replaceStuckPods.
func (r *run) deleteStuckPods(ctx context.Context, a awaited) error {
	client := r.applier.Client
	set, err := client.Objects(a.target.Resource, a.target.Namespace).Get(ctx, a.target.Name, metav1.GetOptions{})
	if err != nil || set.GetUID() != a.before.GetUID() {
		return err
	}
	pods, err := ready.UnreadyOutdatedPods(ctx, client, set)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if ranBefore(&pod, a.before) {
			continue
		}
		if err := r.lock.Confirm(ctx); err != nil {
			return err
		}
		options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
		if err := client.Typed().CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options); err != nil {
			return err
		}
	}
	return nil
}

// ranBefore reports whether a pod is of a revision that its StatefulSet had before the task, and so is not the task's doing.
func ranBefore(pod *corev1.Pod, set *unstructured.Unstructured) bool {
	revision := pod.Labels[appsv1.StatefulSetRevisionLabel]
	return revision == nested.Text(set.Object, "status", "currentRevision") ||
		revision == nested.Text(set.Object, "status", "updateRevision")
}
