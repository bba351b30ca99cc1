// Package applyset applies the members of a prune set to a cluster, and prunes what the set has dropped.
//
// Package prune holds the rules and package apply does the writes. This package joins the two: it implements prune's
// Store and Applier for a real cluster, and apply's Hooks, through which each write is labelled and guarded.
package applyset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/predict"
	"kubeplay/internal/prune"
	"kubeplay/internal/prune/livecluster"
	"kubeplay/internal/rollback"
)

// Outcome is what Run did.
type Outcome struct {
	// Applied has a change for each object. It is nil if the task failed before any write.
	Applied apply.ChangeSet
	// Pruned has a change for each member that was deleted.
	Pruned apply.ChangeSet
	// ParentChanged is set if the parent was created or deleted.
	ParentChanged bool
	// ParentUID and Members are passed on to the task's other loop items and hosts.
	ParentUID types.UID
	Members   []prune.Member
	// NotPruned is text to append to the message of a failure in Applied.
	NotPruned string
	// Rollback is set if the applier is atomic, and a write or a wait has failed.
	Rollback *rollback.Outcome
}

// Run applies the objects as the members of a set. It prunes only after every object has been written and awaited.
// With the state Absent and no objects, it removes the set.
// The failure of an object's write or wait is reported in Outcome.Applied, and not in the error.
func Run(ctx context.Context, applier *apply.Applier, set prune.Set, objects []*unstructured.Unstructured) (Outcome, error) {
	if err := checkDefinitions(set.Parent, objects); err != nil {
		return Outcome{}, err
	}
	policy := applier.Delete.PropagationPolicy
	set.Remove = applier.State == apply.Absent
	set.DryRun = applier.DryRun
	set.Waits = applier.Waiter != nil
	set.Orphans = policy != nil && *policy == metav1.DeletePropagationOrphan
	// A member must exist when the run ends, even if its definition sets finalizers.
	applier.AlwaysAwaitTermination = true

	s := &setApplier{parent: set.Parent, applier: applier, cluster: livecluster.New(applier)}
	s.batch = applier.NewBatch(objects, s)
	store := parentStore{Parent: set.Parent, client: applier.Client, batch: s.batch}
	if predict.Of(applier.Client) != nil {
		set.Predict = store.predict
	}
	if applier.Atomic {
		set.RollBack = s.rollBack
	}
	result, err := prune.Run(ctx, set, store, s.cluster, s)

	changes := s.batch.Changes()
	outcome := Outcome{ParentChanged: result.ParentChanged, ParentUID: result.ParentUID, Members: result.Applied, Rollback: s.rollback}
	handledAny := slices.ContainsFunc(changes, func(c *apply.Change) bool { return c.Action != apply.NoAction })
	if err == nil || len(result.Pruned) > 0 || handledAny {
		outcome.Applied = append(apply.ChangeSet{}, changes...)
	}
	for _, object := range result.Pruned {
		outcome.Pruned = append(outcome.Pruned, s.cluster.Deletion(object))
	}
	if !errors.Is(err, errWriteFailed) {
		return outcome, err
	}
	outcome.NotPruned = "\nNothing was pruned."
	if applyErr, ok := errors.AsType[*prune.ApplyError](err); ok && len(changes.Failed()) > 0 {
		outcome.NotPruned += applyErr.Collisions(prune.MemberOf(changes.Failed()[0].Object))
	}
	if result.RecordErr != nil {
		outcome.NotPruned += "\nThe set's record may still list what was rolled back: " + result.RecordErr.Error()
	}
	return outcome, ctx.Err()
}

// checkDefinitions rejects a definition that cannot be a member: one with no name, or with another set's label.
func checkDefinitions(parent prune.Parent, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		if object.GetName() == "" {
			return fmt.Errorf("%s has no name, so each run would make a new one and prune the last: "+
				"name it, or apply it in a task without prune", apply.Title(object))
		}
		if set := nested.Text(object.Object, "metadata", "labels", prune.PartOfLabel); set != "" && set != parent.ID() {
			return fmt.Errorf("the definition of %s says that it belongs to another set: remove its label %s",
				apply.Title(object), prune.PartOfLabel)
		}
	}
	return nil
}
