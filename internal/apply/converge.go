package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/cluster/transport"
)

// preconditionAttempts is how many attempts of a write have a resourceVersion precondition. With one, the response
// differs from what was read by this task's work alone. Later attempts have none, since a write to an object that
// others update constantly would never get through.
const preconditionAttempts = 6

// writeOptions says how one request is sent.
type writeOptions struct {
	dryRun bool
	// precondition sends the resourceVersion that was read, so that the write fails if the object has changed since.
	precondition bool
	// force takes over conflicting fields in a server-side apply.
	force bool
	// skipNoOp sends no patch that is sure to change nothing. The live object then stands for the response.
	skipNoOp bool
}

// handle creates, updates or deletes one object, as a.State asks, and records the outcome or the error in the item's Change.
// It does nothing if the item has been handled already.
func (a *Applier) handle(ctx context.Context, it *Item) {
	if it.Action != NoAction { // Batch.CreateNamespace has handled it already.
		return
	}
	it.Action = SkipAction
	// A preview against a CRD's old schema drops the fields that the new one adds.
	if it.needsChangedCRD() {
		it.underOldCRD = it.Live
		it.discardPreview()
	}
	err := a.resolve(ctx, it)
	invalid := quirks.Of(it.Definition).Check(it.Definition)
	switch {
	case a.State == Absent && (err == nil || cluster.IsUnknownKind(err)):
		it.Err = a.remove(ctx, it)
	case a.DryRun && a.creates() && cluster.IsUnknownKind(err) && it.needsChangedCRD():
		a.assumeCreated(it)
	case a.DryRun && a.KindTimeout != nil && cluster.IsUnknownKind(err):
		notice.Warn(ctx, "The kind %s is not served yet, and check mode does not wait for it.", it.Definition.GetKind())
		notice.Unknown(ctx, "%s is not validated, since its kind is not served yet.", it.Title())
		if a.creates() {
			a.assumeCreated(it)
		}
	case err != nil:
		it.Err = err
	case it.LacksNamespace():
		it.Err = a.failure(it, a.createVerb(), namespaceRequired(it.Resource))
	case invalid != nil:
		it.Err = Failure("write", it.Title(), invalid, "")
	case a.Subresource != "":
		it.Err = a.writeSubresource(ctx, it)
	case it.Unchanged:
		a.recordUnchanged(it)
	default:
		it.Err = a.converge(ctx, it)
	}
	// OpenShift forbids every request in a project that this dry run has only pretended to create.
	if a.DryRun && it.needsNewNamespace() && a.lacksProject(ctx, it.Definition.GetNamespace(), it.Err) {
		it.Err = nil
		a.assumeCreated(it)
	}
	if it.Err == nil {
		it.Err = a.afterCreate(ctx, it)
	} else if it.deleted {
		it.Err = it.notRecreatedError(it.Err)
	}
	a.predictWrite(it)
}

// converge creates or updates the object. If the server rejects a change to an immutable field and the task allows it,
// converge deletes the object and tries again.
func (a *Applier) converge(ctx context.Context, it *Item) error {
	if err := a.hooks.BeforeApply(ctx, it); err != nil {
		return err
	}
	if a.Provision != nil && a.creates() {
		before, after, err := a.Provision(ctx, it.Resource, it.Definition)
		it.before = before
		if after != nil {
			a.record(it, after)
		}
		if after != nil || err != nil {
			return err
		}
	}
	for attempt := 1; ; attempt++ {
		if err := a.readAfterTerminating(ctx, it); err != nil {
			return err
		}
		if a.DryRun && a.blockedByDeletion(it) {
			return a.predictCreateAfterDeletion(ctx, it)
		}
		writeErr, err := a.writeOnce(ctx, it)
		switch {
		case err != nil || writeErr == nil:
			return err
		case a.DryRun && apierrors.IsNotFound(writeErr) && it.needsNewNamespace():
			a.assumeCreated(it)
			return nil
		case apierrors.IsAlreadyExists(writeErr) && !it.IsReadable():
			WarnOfUnreadable(ctx, it.Definition)
			it.before = it.Definition
			a.record(it, it.Definition)
			return nil
		case !a.shouldRecreate(it, writeErr) || attempt == edit.MaxAttempts:
			_, verb := a.senderFor(it)
			return a.failure(it, verb, writeErr)
		}
		// A dry run has recorded the new object by now, which sets After.
		if err := a.deleteForRecreate(ctx, it); err != nil || it.After != nil {
			return err
		}
		it.liveIsCurrent = false
	}
}

// writeOnce creates or updates the object as last read, retrying after conflicts and lost responses, and records the
// outcome. It returns a failure of the write itself as writeErr, which the caller may recover from, and any other as err.
func (a *Applier) writeOnce(ctx context.Context, it *Item) (writeErr, err error) {
	// sentOn is the live object that the last request was based on.
	var sentOn *unstructured.Unstructured
	var readErr error
	attempts := 0
	responseLost := false
	after, _, writeErr := edit.Edit[*unstructured.Unstructured]{
		Client: a.Client,
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			it.liveIsCurrent = false
			if err := a.readAfterTerminating(ctx, it); err != nil {
				readErr = err
			}
			return it.Live, readErr
		},
		Done: func(ctx context.Context, live *unstructured.Unstructured, lost bool) (bool, error) {
			responseLost = lost
			// After a lost response or a delete, what is read may be our own work, so before stays as it was.
			if !lost && !it.deleted {
				it.before = live
			}
			switch {
			case lost && !it.IsReadable():
				return false, errors.New("an object of this kind cannot be read")
			case live == nil:
				return !a.creates(), nil
			case a.State == Created || it.generatedName != "":
				return true, nil
			case lost:
				return a.lostWriteApplied(ctx, it, sentOn)
			}
			return false, nil
		},
		Send: func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			if err := a.hooks.BeforeWrite(ctx, it); err != nil {
				return nil, err
			}
			if err := a.checkKeepsFields(ctx, it); err != nil {
				return nil, err
			}
			sentOn = live
			attempts++
			precondition := attempts <= preconditionAttempts || responseLost || a.RequireResourceVersion || a.Atomic
			send, _ := a.senderFor(it)
			after, err := send(ctx, it, writeOptions{dryRun: a.DryRun, precondition: precondition, skipNoOp: true})
			if apierrors.IsAlreadyExists(err) && !responseLost {
				it.generatedName = "" // Someone else has the name, so the next attempt generates another.
			}
			return after, err
		},
		IsRace: it.lostRace,
	}.Run(ctx, it.Live)
	it.unanswered = attempts > 0 && !a.DryRun && isUnanswered(ctx, writeErr)
	switch {
	case readErr != nil && !transport.IsLost(writeErr):
		return nil, readErr
	case writeErr != nil:
		return writeErr, nil
	case after == nil:
		return nil, a.notFoundError(it)
	}
	a.record(it, after)
	return nil, nil
}

// lostWriteApplied reports whether the live object shows a write whose response was lost. The write was based on sentOn,
// which is nil for a create. It counts as applied if a dry run of it would now change nothing.
func (a *Applier) lostWriteApplied(ctx context.Context, it *Item, sentOn *unstructured.Unstructured) (bool, error) {
	switch {
	case sentOn != nil && sentOn.GetResourceVersion() == it.Live.GetResourceVersion():
		return false, nil
	case a.Strategy == JSONPatch:
		return a.operationsApplied(it, sentOn)
	}
	trial := *it
	trial.Definition = withoutServerFields(it.Definition)
	after, err := a.update(ctx, &trial, writeOptions{dryRun: true})
	if err != nil {
		// A role that may create need not be allowed to patch.
		return sentOn == nil && transport.IsDenied(err), nil
	}
	return !a.differs(it, it.Live, after), nil
}

// notFoundError returns the error of a task that finds no object and creates none. It is nil for the state Patched, where a
// missing object is skipped.
func (a *Applier) notFoundError(it *Item) error {
	switch {
	case it.unreadable != nil && it.IsReadable(): // A 403 does not show that there is nothing to patch.
		return a.failure(it, "retrieve requested", it.unreadable)
	case a.State == Patched && a.Strategy != JSONPatch:
		return nil
	}
	notFound := apierrors.NewNotFound(it.Resource.GroupResource(), it.Definition.GetName())
	return fmt.Errorf("%s %s: %w", it.Resource.Kind, it.Definition.GetName(), a.failure(it, "retrieve requested", notFound))
}

// lostRace reports whether the write failed only because someone else wrote after our read, so that a retry may succeed. A
// conflict over field ownership, or with a precondition in the definition itself, is no race.
func (it *Item) lostRace(err error) bool {
	versionConflict := apierrors.IsConflict(err) && !isOwnershipConflict(err)
	if it.Live == nil {
		createdByOther := apierrors.IsAlreadyExists(err) && it.IsReadable() && it.unreadable == nil
		return createdByOther || versionConflict
	}
	hasOwnPrecondition := it.Definition.GetResourceVersion() != "" || it.Definition.GetUID() != ""
	return apierrors.IsNotFound(err) || errors.Is(err, errStaleRead) || versionConflict && !hasOwnPrecondition
}

// objects returns the client for the item's resource and namespace.
func (a *Applier) objects(it *Item) dynamic.ResourceInterface {
	return a.Client.Objects(it.Resource, it.Definition.GetNamespace())
}

// read sets the item's Live, unless that is current already. An object that cannot be read counts as absent, with the reason
// in the item's unreadable.
func (a *Applier) read(ctx context.Context, it *Item) error {
	if it.liveIsCurrent {
		return nil
	}
	it.Live = nil
	it.unreadable = nil
	live, err := a.get(ctx, it)
	switch {
	case errors.Is(err, quirks.ErrUnreadable) || errors.Is(err, quirks.ErrNotVisible):
		it.unreadable = err
	case err != nil:
		return a.failure(it, "retrieve requested", err)
	}
	it.Live = live
	it.liveIsCurrent = true
	return nil
}

// get fetches the object or its subresource. It returns nil if there is none, or if the item has no name or namespace to
// look for.
func (a *Applier) get(ctx context.Context, it *Item) (*unstructured.Unstructured, error) {
	name := cmp.Or(it.Definition.GetName(), it.generatedName)
	if name == "" || it.LacksNamespace() {
		return nil, nil
	}
	if a.Subresource == "" {
		return quirks.Get(ctx, a.Client, quirks.Target{Resource: it.Resource, Namespace: it.Definition.GetNamespace(), Name: name})
	}
	live, err := a.objects(it).Get(ctx, name, metav1.GetOptions{}, a.Subresource.path()...)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, err
}
