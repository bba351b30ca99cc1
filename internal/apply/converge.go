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

// A write names the version that it read, so that its answer differs from that version by this task's work alone.
// An object that is rewritten without pause would never get through like that, so later attempts are not pinned.
const pinnedAttempts = 6

// write says how one request is sent.
type write struct {
	dryRun bool
	pinned bool
	// force takes over conflicting fields in a server-side apply.
	force bool
}

// handle brings one object to its state, and fills in its change.
func (a *Applier) handle(ctx context.Context, it *Item) {
	if it.Action != NoAction { // The namespace of a set's parent is handled ahead of its turn.
		return
	}
	// A preview against a CRD's old schema drops the fields that the new one brings.
	it.Action = SkipAction
	if it.awaitsCRD() {
		it.read = false
		it.Unchanged = false
	}
	err := a.resolve(ctx, it)
	contradiction := quirks.Of(it.Definition).Check(it.Definition)
	switch {
	case a.State == Absent && (err == nil || cluster.IsUnknownKind(err)):
		it.Err = a.remove(ctx, it)
	case a.DryRun && a.creates() && cluster.IsUnknownKind(err) && it.awaitsCRD():
		a.assumeCreated(it)
	case a.DryRun && a.KindTimeout != nil && cluster.IsUnknownKind(err):
		notice.Warn(ctx, "The kind %s is not served yet, and check mode does not wait for it.", it.Definition.GetKind())
		if a.creates() {
			a.assumeCreated(it)
		}
	case err != nil:
		it.Err = err
	case it.LacksNamespace():
		it.Err = a.failure(it, a.createVerb(), it.namespaceRequired())
	case contradiction != nil:
		it.Err = Failure("write", it.Title(), contradiction, "")
	case a.Subresource != "":
		it.Err = a.writeSubresource(ctx, it)
	case it.Unchanged:
		it.before = it.Live
		a.record(it, it.Live)
	default:
		it.Err = a.converge(ctx, it)
	}
	if a.DryRun && it.awaitsNamespace() && a.lacksProject(ctx, it.Definition.GetNamespace(), it.Err) {
		it.Err = nil
		a.assumeCreated(it)
	}
	if it.Err == nil {
		it.Err = a.afterCreate(ctx, it)
	} else if it.deleted {
		it.Err = it.leftDeleted(it.Err)
	}
}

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
		if a.DryRun && a.wouldOutlive(it) {
			return a.predictSuccessor(ctx, it)
		}
		refusal, err := a.writeOnce(ctx, it)
		switch {
		case err != nil || refusal == nil:
			return err
		case a.DryRun && apierrors.IsNotFound(refusal) && it.awaitsNamespace():
			a.assumeCreated(it)
			return nil
		case apierrors.IsAlreadyExists(refusal) && !it.IsReadable():
			WarnOfUnreadable(ctx, it.Definition)
			it.before = it.Definition
			a.record(it, it.Definition)
			return nil
		case !a.recreates(it, refusal) || attempt == edit.MaxAttempts:
			_, verb := a.writeFor(it)
			return a.failure(it, verb, refusal)
		}
		if err := a.deleteForRecreate(ctx, it); err != nil || it.After != nil {
			return err
		}
		it.read = false
	}
}

// writeOnce creates or updates the object as last read, and records the outcome. It returns a failure of the write
// itself as refusal, for the caller to judge, and any other as err.
func (a *Applier) writeOnce(ctx context.Context, it *Item) (refusal, err error) {
	var sentOn *unstructured.Unstructured
	attempts := 0
	doubtful := false
	after, _, refusal := edit.Edit[*unstructured.Unstructured]{
		Client: a.Client,
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			it.read = false
			if failure := a.readAfterTerminating(ctx, it); failure != nil {
				err = failure
			}
			return it.Live, err
		},
		Done: func(ctx context.Context, live *unstructured.Unstructured, lost bool) (bool, error) {
			// After a lost answer or a delete, what is read may be our own work, so before stays as it was.
			doubtful = lost
			if !lost && !it.deleted {
				it.before = live
			}
			switch {
			case lost && !it.IsReadable():
				return false, errors.New("an object of this kind cannot be read")
			case live == nil:
				return !a.creates(), nil
			case a.State == Created || it.generated != "":
				return true, nil
			case lost:
				return a.hasLanded(ctx, it, sentOn)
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
			attempts = attempts + 1
			send, _ := a.writeFor(it)
			after, err := send(ctx, it, write{dryRun: a.DryRun, pinned: attempts <= pinnedAttempts || doubtful || a.RequireResourceVersion})
			if apierrors.IsAlreadyExists(err) && !doubtful {
				it.generated = ""
			}
			return after, err
		},
		IsRace: it.isConflict,
	}.Run(ctx, it.Live)
	switch {
	case err != nil && !transport.IsLost(refusal):
		return nil, err
	case refusal != nil:
		return refusal, nil
	case after == nil:
		return nil, a.missing(it)
	}
	a.record(it, after)
	return nil, nil
}

// hasLanded reports whether the live object shows a write that was sent on sentOn, and got no answer.
func (a *Applier) hasLanded(ctx context.Context, it *Item, sentOn *unstructured.Unstructured) (bool, error) {
	switch {
	case sentOn != nil && sentOn.GetResourceVersion() == it.Live.GetResourceVersion():
		return false, nil
	case a.Strategy == JSONPatch:
		return a.showsOperations(it, sentOn)
	}
	unpinned := *it
	unpinned.Definition = asNew(it.Definition)
	again, err := a.update(ctx, &unpinned, write{dryRun: true})
	if err != nil {
		// A role that may create need not be allowed to patch.
		return sentOn == nil && transport.IsDenied(err), nil
	}
	return !a.differs(it, it.Live, again), nil
}

// missing is the failure, if it is one, of a task that finds no object and creates none.
func (a *Applier) missing(it *Item) error {
	switch {
	case it.unseen != nil && it.IsReadable(): // A 403 does not show that there is nothing to patch.
		return a.failure(it, "retrieve requested", it.unseen)
	case a.State == Patched && a.Strategy != JSONPatch:
		return nil
	}
	notFound := apierrors.NewNotFound(it.Resource.GroupResource(), it.Definition.GetName())
	return fmt.Errorf("%s %s: %w", it.Resource.Kind, it.Definition.GetName(), a.failure(it, "retrieve requested", notFound))
}

// isConflict reports whether the write failed only because someone else wrote after our read.
func (it *Item) isConflict(err error) bool {
	if it.Live == nil {
		return apierrors.IsAlreadyExists(err) && it.IsReadable() && it.unseen == nil ||
			apierrors.IsConflict(err) && !ownershipConflict(err)
	}
	return apierrors.IsNotFound(err) || errors.Is(err, errStaleRead) ||
		apierrors.IsConflict(err) && !ownershipConflict(err) && it.Definition.GetResourceVersion() == "" && it.Definition.GetUID() == ""
}

func (a *Applier) objects(it *Item) dynamic.ResourceInterface {
	return a.Client.Objects(it.Resource, it.Definition.GetNamespace())
}

// read fetches the live object, unless it is known or cannot exist, as one with a generated name cannot.
func (a *Applier) read(ctx context.Context, it *Item) error {
	if it.read {
		return nil
	}
	it.Live = nil
	it.unseen = nil
	live, err := a.get(ctx, it)
	switch {
	case errors.Is(err, quirks.ErrUnreadable) || errors.Is(err, quirks.ErrNotVisible):
		it.unseen = err
	case err != nil:
		return a.failure(it, "retrieve requested", err)
	}
	it.Live = live
	it.read = true
	return nil
}

// get returns nil if there is no object.
func (a *Applier) get(ctx context.Context, it *Item) (*unstructured.Unstructured, error) {
	name := cmp.Or(it.Definition.GetName(), it.generated)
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
