package apply

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/ready"
)

// blockedByDeletion reports whether the object should exist and is being deleted, so that the task must wait and then create it.
// A definition that sets finalizers is written at once, since that is how a stuck deletion is ended.
func (a *Applier) blockedByDeletion(it *Item) bool {
	terminating := it.Live != nil && it.Live.GetDeletionTimestamp() != nil
	return terminating && a.creates() && (a.AlwaysAwaitTermination || !SetsFinalizers(it.Definition))
}

// SetsFinalizers reports whether a definition gives the finalizers, even as null or an empty list.
func SetsFinalizers(definition *unstructured.Unstructured) bool {
	metadata, _ := nested.Value(definition.Object, "metadata").(map[string]any)
	_, given := metadata["finalizers"]
	return given
}

// readAfterTerminating reads the live object. If that is being deleted, it waits for it to go, so that the task creates it
// again and does not patch it in vain. It fails if the object is still there after the wait.
func (a *Applier) readAfterTerminating(ctx context.Context, it *Item) error {
	if err := a.read(ctx, it); err != nil || !a.blockedByDeletion(it) {
		return err
	}
	return a.AwaitTermination(ctx, it.liveTarget(), func() (*unstructured.Unstructured, error) {
		it.liveIsCurrent = false
		err := a.read(ctx, it)
		return it.Live, err
	})
}

// AwaitTermination gives an object that is being deleted the task's wait_timeout to go, or a moment if the task does
// not wait. It then reads the object again, and fails if it is still being deleted.
// A dry run skips the task's wait, and assumes that it succeeds.
func (a *Applier) AwaitTermination(ctx context.Context, target ready.Target, read func() (*unstructured.Unstructured, error)) error {
	if a.DryRun && a.Waiter != nil {
		return nil
	}
	waiter := ready.Waiter{Client: a.Client, Goal: ready.Goal{Absent: true}, Timeout: settleTimeout, Poll: settleTimeout / 4}
	remedy := "Let the deletion finish first. On a module that has it, wait: true does that."
	if a.Waiter != nil {
		waiter.Timeout = max(a.Waiter.Timeout, settleTimeout)
		remedy = "See what holds the deletion up, or raise wait_timeout."
	}
	_, _ = waiter.One(ctx, target) // The read below shows how it ended.
	live, err := read()
	if err != nil || live == nil || live.GetDeletionTimestamp() == nil {
		return err
	}
	cause := fmt.Errorf("it is being deleted, and would not stay: %s", waiter.Goal.Evaluate(live).Summary)
	return Failure("create", Title(live), cause, remedy)
}

// predictCreateAfterDeletion is the dry run of a create that has to wait for the live object's deletion.
func (a *Applier) predictCreateAfterDeletion(ctx context.Context, it *Item) error {
	if err := a.dryRunCreate(ctx, it, it.Definition); err != nil {
		return a.failure(it, a.createVerb(), err)
	}
	a.assumeCreated(it)
	return nil
}
