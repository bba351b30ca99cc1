package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"kubeplay/internal/cluster"
	"kubeplay/internal/notice"
	"kubeplay/internal/pause"
	"kubeplay/internal/ready"
)

// A write names the version that it read, so that its answer differs from that version by this task's work alone.
// An object that is rewritten without pause would never get through like that, so later attempts are not pinned.
const (
	pinnedAttempts = 6
	maxAttempts    = 20
)

// write says how one request is sent.
type write struct {
	dryRun bool
	pinned bool
}

// handle brings one object to its state, and fills in its outcome.
func (a *Applier) handle(ctx context.Context, it *item) {
	it.Attempted = true
	err := a.resolve(ctx, it)
	switch {
	case a.State == Absent && (err == nil || unknownKind(err)):
		it.Err = a.remove(ctx, it)
	case a.DryRun && a.creates() && unknownKind(err) && it.awaitsDefinition():
		a.assumeCreated(it)
	case err != nil:
		it.Err = err
	case it.lacksNamespace():
		it.Err = a.failure(it, a.createVerb(), it.namespaceRequired())
	case a.Subresource != "":
		it.Err = a.writeSubresource(ctx, it)
	case it.unchanged:
		it.Before = it.live
		a.record(it, it.live)
	case a.requestsProject(it):
		it.Err = a.ensureProject(ctx, it)
	default:
		it.Err = a.converge(ctx, it)
	}
	if it.deleted && it.Err != nil {
		it.Err = it.leftDeleted(it.Err)
	}
}

func (a *Applier) converge(ctx context.Context, it *item) error {
	// After a lost answer or a delete, what is read next may be our own work, so Before stays as it was.
	keepBefore := false
	for attempt := 1; ; attempt++ {
		if err := a.readSettled(ctx, it); err != nil {
			return err
		}
		if !keepBefore {
			it.Before = it.live
		}
		if it.live == nil && !a.creates() {
			return a.missing(it)
		}
		if it.live != nil && a.State == Created {
			a.record(it, it.live)
			return nil
		}
		send, verb := a.writeFor(it)
		watched, maybeActed := cluster.WithRetryWatch(ctx)
		after, err := send(watched, it, write{dryRun: a.DryRun, pinned: attempt <= pinnedAttempts})
		keepBefore = keepBefore || maybeActed()
		switch {
		case err == nil:
			a.record(it, after)
			return nil
		case a.DryRun && apierrors.IsNotFound(err) && it.awaitsNamespace():
			a.assumeCreated(it)
			return nil
		case a.recreates(it, err) && attempt < maxAttempts:
			if err := a.makeWay(ctx, it); err != nil || it.After != nil {
				return err
			}
			keepBefore = it.deleted
		case !it.lostRace(err) || attempt == maxAttempts:
			return a.failure(it, verb, err)
		}
		it.read = false
		_ = pause.For(ctx, wait.Jitter(time.Duration(attempt-1)*5*time.Millisecond, 1))
	}
}

// missing is the failure, if it is one, of a task that finds no object and creates none.
func (a *Applier) missing(it *item) error {
	if a.State == Patched && a.Strategy != JSONPatch {
		return nil
	}
	notFound := apierrors.NewNotFound(it.resource.GroupResource(), it.Wanted.GetName())
	return fmt.Errorf("%s %s: %w", it.resource.Kind, it.Wanted.GetName(), a.failure(it, "retrieve requested", notFound))
}

// lostRace reports whether the write failed only because someone else wrote after our read.
func (it *item) lostRace(err error) bool {
	if it.live == nil {
		return apierrors.IsAlreadyExists(err) && slices.Contains(it.resource.Verbs, "get") ||
			apierrors.IsConflict(err) && !ownershipConflict(err)
	}
	return apierrors.IsNotFound(err) ||
		apierrors.IsConflict(err) && !ownershipConflict(err) && it.Wanted.GetResourceVersion() == "" && it.Wanted.GetUID() == ""
}

func (a *Applier) objects(it *item) dynamic.ResourceInterface {
	return a.Client.Objects(it.resource, it.Wanted.GetNamespace())
}

// read fetches the live object, unless it is known or cannot exist, as a review or a generated name cannot.
func (a *Applier) read(ctx context.Context, it *item) error {
	if it.read {
		return nil
	}
	it.live = nil
	if it.Wanted.GetName() != "" && !it.lacksNamespace() && slices.Contains(it.resource.Verbs, "get") {
		live, err := a.objects(it).Get(ctx, it.Wanted.GetName(), metav1.GetOptions{}, a.Subresource.path()...)
		if err == nil {
			it.live = live
		} else if !apierrors.IsNotFound(err) {
			return a.failure(it, "retrieve requested", err)
		}
	}
	it.read = true
	return nil
}

// readSettled gives an object that is being deleted a moment to go, so that it is made anew and not patched in vain.
func (a *Applier) readSettled(ctx context.Context, it *item) error {
	if err := a.read(ctx, it); err != nil {
		return err
	}
	metadata, _ := it.Wanted.Object["metadata"].(map[string]any)
	_, editsFinalizers := metadata["finalizers"]
	if it.live == nil || it.live.GetDeletionTimestamp() == nil || !a.creates() || editsFinalizers {
		return nil
	}
	waiter := ready.Waiter{Client: a.Client, Goal: ready.Goal{Absent: true}, Timeout: settleLimit, Poll: settleLimit / 4}
	if _, err := waiter.One(ctx, it.target(it.live)); err != nil {
		notice.Warn(ctx, "%s is being deleted, and will not stay. Delete it with wait: true first, to make it anew.", it.Title())
	}
	it.read = false
	return a.read(ctx, it)
}
