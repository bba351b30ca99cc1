package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/predict"
)

// settlePoll is the pause before a restore is sent again, if the server has accepted it and not stored all of it.
const settlePoll = 200 * time.Millisecond

// ErrGone is what a Restore returns for an object that someone else has deleted or replaced since the write.
var ErrGone = errors.New("someone else has deleted or replaced it")

// Restore takes one update back, and keeps what others have changed since.
// It takes two requests, since the server makes the manager of the first the owner of each field that it changes.
type Restore struct {
	// Object is the object as last seen.
	Object *unstructured.Unstructured
	// Overwritten holds the paths of the fields that someone else has changed since the update. They keep those values.
	Overwritten []string
	// ContentRestored is set once only the fields' owners are left to restore.
	ContentRestored bool

	applier *Applier
	update  Write
	// sent holds the restore's own writes of the content.
	sent []Write
	// unansweredOn is the version on which the last such write was based, as long as its outcome is unknown.
	unansweredOn *unstructured.Unstructured
}

// NewRestore returns the Restore of an update, and sends no request.
func (a *Applier) NewRestore(update Write) *Restore {
	return &Restore{Object: update.After, applier: a, update: update}
}

// Run restores the object. After a failure it may be called again, and goes on from there. A dry run only predicts the outcome.
func (r *Restore) Run(ctx context.Context) error {
	if r.applier.DryRun {
		predict.Of(r.applier.Client).Updated(r.update.Resource.GroupResource(), r.update.Before)
		r.Object = r.update.Before
		return nil
	}
	live, err := r.read(ctx)
	if err != nil {
		return err
	}
	r.Object = live
	if r.sent == nil && r.unansweredOn == nil {
		_, r.Overwritten = r.update.revertedContent(live)
	}
	// A CRD or a webhook that was restored a moment ago takes a little while to have its effect.
	deadline := time.Now().Add(settleTimeout)
	for !r.ContentRestored {
		if err := r.restoreContent(ctx); err != nil {
			return err
		}
		r.ContentRestored = r.update.isReverted(r.Object)
		if !r.ContentRestored && (time.Now().After(deadline) || parallel.Sleep(ctx, settlePoll) != nil) {
			return errors.New("the server accepted the old values, but did not store all of them. An admission webhook may set them")
		}
	}
	if kind := quirks.Of(live); kind.Proxy || kind.Embedded { // These have no owners.
		return nil
	}
	return r.restoreOwners(ctx)
}

// read reads the object. It returns ErrGone if the very object that was updated no longer exists.
func (r *Restore) read(ctx context.Context) (*unstructured.Unstructured, error) {
	updated := r.update.After
	target := quirks.Target{Resource: r.update.Resource, Namespace: updated.GetNamespace(), Name: updated.GetName()}
	live, err := quirks.Get(ctx, r.applier.Client, target)
	if err == nil && (live == nil || live.GetUID() != updated.GetUID()) {
		return nil, ErrGone
	}
	return live, err
}

// restoreContent writes the old values to the object, unless it has them, and records that write.
func (r *Restore) restoreContent(ctx context.Context) error {
	restore := r.newEdit()
	restore.Done = func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
		return r.update.isReverted(live), nil
	}
	restore.Send = func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		content, _ := r.update.revertedContent(live)
		after, err := r.send(ctx, live, content)
		if err == nil || isUnanswered(ctx, err) {
			r.unansweredOn = live
		}
		return after, err
	}
	after, _, err := restore.Run(ctx, r.Object)
	if err != nil {
		return err
	}
	r.Object = after
	if r.unansweredOn != nil {
		r.sent = append(r.sent, Write{Before: r.unansweredOn, After: after})
		r.unansweredOn = nil
	}
	return nil
}

// restoreOwners takes back what the update and restoreContent have done to the object's managedFields.
func (r *Restore) restoreOwners(ctx context.Context) error {
	ownersFor := func(live *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
		owners := live.GetManagedFields()
		for _, w := range slices.Backward(append([]Write{r.update}, r.sent...)) {
			owners = revertOwners(w.Before.GetManagedFields(), w.After.GetManagedFields(), owners)
		}
		return owners
	}
	restore := r.newEdit()
	restore.Done = func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
		return sameOwners(live.GetManagedFields(), ownersFor(live)), nil
	}
	restore.Send = func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		owners := ownersFor(live)
		if len(owners) == 0 {
			owners = []metav1.ManagedFieldsEntry{{}} // The server ignores an empty list.
		}
		object := &unstructured.Unstructured{Object: r.update.content(live)}
		object.SetManagedFields(owners)
		return r.send(ctx, live, object.Object)
	}
	after, _, err := restore.Run(ctx, r.Object)
	r.Object = after
	return err
}

// newEdit returns an Edit that reads the object. The caller adds Done and Send.
func (r *Restore) newEdit() edit.Edit[*unstructured.Unstructured] {
	return edit.Edit[*unstructured.Unstructured]{
		Client: r.applier.Client,
		Read:   r.read,
		IsRace: func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) },
	}
}

// send gives this very version of the live object the content. It uses the verb that the update used, so that it needs no
// other permission.
func (r *Restore) send(ctx context.Context, live *unstructured.Unstructured, content map[string]any) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}
	object.SetResourceVersion(live.GetResourceVersion())
	objects := r.applier.Client.Objects(r.update.Resource, live.GetNamespace())
	if r.applier.Strategy == Replace {
		quirks.Of(live).CompleteReplace(object, live)
		return objects.Update(ctx, object, metav1.UpdateOptions{FieldManager: FieldManager})
	}
	data, err := mergePatch(r.update.content(live), object.Object)
	if err != nil {
		return nil, err
	}
	var patch map[string]any
	if err := utiljson.Unmarshal(data, &patch); err != nil {
		return nil, err
	}
	quirks.Of(live).CompletePatch(patch, object, live)
	data, _ = utiljson.Marshal(patch) // It was read from JSON.
	return objects.Patch(ctx, live.GetName(), types.MergePatchType, data, PatchOptions(false))
}
