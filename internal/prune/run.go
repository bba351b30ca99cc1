package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
)

// minAttempts is how many times a run plans, if other runs keep changing the parent, even when LockTimeout has passed.
const minAttempts = 5

// run is one task's work on a set.
type run struct {
	Set
	store   Store
	cluster Cluster
	applier Applier

	// snapshot is the parent as the run found it.
	snapshot snapshot
	// late is set if a sibling has run on the set before this run.
	late bool
	// plan is what would be pruned, as it stood before the first write.
	plan *plan
	// candidates holds the members that the rules were checked for. Only these may be deleted.
	candidates []Member
	// lock is nil if the run writes nothing.
	lock *Lock
	// wouldLock is set if the run is a dry run with Predict, and a real one would have taken the lock.
	wouldLock bool
	// discarding is set if the run belongs to Discard, and so has no set.
	discarding bool
}

// Run applies a task's objects, and then deletes the members that they lack.
//
// It first plans without the lock, and fails there if a rule forbids the prune. If the plan needs a write or a delete, it takes
// the lock, by a compare-and-swap on the version of the parent that the plan rests on.
func Run(ctx context.Context, set Set, store Store, cluster Cluster, applier Applier) (Outcome, error) {
	r := &run{Set: set, store: store, cluster: cluster, applier: applier}
	deadline := time.Now().Add(set.LockTimeout)
	for attempt := 1; ; attempt++ {
		var err error
		r.snapshot, err = r.awaitUnlocked(ctx, deadline)
		noParent := errors.Is(err, errNotParent) || err == nil && !r.snapshot.exists()
		if set.Remove && noParent {
			return Outcome{}, r.checkNoLeftovers(ctx)
		}
		if err != nil {
			return Outcome{}, err
		}
		desired, err := r.begin(ctx)
		switch {
		case err == nil:
			return r.finish(ctx, desired)
		case !errors.Is(err, errRaced):
			return Outcome{ParentUID: r.snapshot.uid}, err
		case attempt >= minAttempts && time.Now().After(deadline):
			return Outcome{}, fmt.Errorf("other runs kept changing the set %s for all of wait_timeout, so nothing was written. "+
				"Let them end, or raise wait_timeout", r.Parent)
		}
	}
}

// begin previews the objects, works out which members to prune, and rejects a run whose deletions may not be meant.
// It returns the previewed objects. If the run needs the lock, begin takes it into r.lock. For a new set, it first creates
// the parent's Namespace, if the task defines it.
func (r *run) begin(ctx context.Context) ([]Desired, error) {
	desired, err := r.applier.Preview(ctx)
	if err == nil {
		err = r.checkAllCanJoin(desired)
	}
	if err != nil {
		return nil, err
	}
	r.late = r.followsSibling()
	r.plan = r.findDropped(ctx, desired)
	r.candidates = r.plan.candidates()
	if err := r.checkRules(desired); err != nil {
		// A rule may have failed only because the plan is out of date, and then the run starts again.
		return nil, cmp.Or(r.checkUnchanged(ctx), err)
	}
	r.wouldLock = r.DryRun && r.Predict != nil && r.needsLock(ctx, desired)
	if r.DryRun || !r.needsLock(ctx, desired) {
		return desired, r.checkUnchanged(ctx)
	}
	if !r.snapshot.exists() {
		if err := r.applier.CreateNamespace(ctx); err != nil {
			return nil, err
		}
	}
	r.lock, err = r.acquire(ctx, desired)
	return desired, err
}

// checkUnchanged returns errRaced if another run has taken the lock since the parent was read.
func (r *run) checkUnchanged(ctx context.Context) error {
	if r.DryRun {
		return nil
	}
	secret, err := r.store.Get(ctx)
	if err == nil && !r.snapshot.isVersionOf(secret) {
		return errRaced
	}
	return err
}

// needsLock reports whether the run has an object to write or delete, or something to change in the parent. If only deletes
// could call for the lock, it first applies the guards to the plan.
func (r *run) needsLock(ctx context.Context, desired []Desired) bool {
	outOfDate := func(d Desired) bool {
		recorded, isMember := r.snapshot.Members[d.Member]
		current := r.entryFor(d)
		return d.Changes || !isMember || recorded.Deleting || recorded.Marked != current.Marked || recorded.Late != current.Late
	}
	expired := r.snapshot.Lock.Holder != "" // A lock that was still valid would have been waited for.
	if expired || slices.ContainsFunc(desired, outOfDate) || r.Siblings.AlwaysLock && len(desired) > 0 {
		return true
	}
	r.applyGuards(ctx, r.plan, desired)
	removesParent := r.Remove && len(r.snapshot.Members) == 0
	return r.plan.err == nil && (len(r.plan.toDelete) > 0 || len(r.plan.gone) > 0 || removesParent)
}

// finish applies the objects, and if that succeeds, prunes the members that are no longer desired.
// It releases the lock, if the run holds it, even after a failure.
func (r *run) finish(ctx context.Context, previewed []Desired) (Outcome, error) {
	var done deletion
	desired, err := r.apply(ctx, previewed)
	if _, failed := errors.AsType[*ApplyError](err); failed && r.RollBack != nil {
		return r.rollBack(ctx, err)
	}
	if err == nil {
		done, err = r.prune(ctx, desired)
	}
	outcome := Outcome{Pruned: done.pruned, ParentUID: r.snapshot.uid, Applied: memberNames(desired)}
	end := r.releaseOptionsAfter(done)
	if r.lock == nil {
		creates := !r.snapshot.exists() && len(desired) > 0
		removes := r.Remove && len(end.gone) == len(r.snapshot.Members)
		outcome.ParentChanged = r.DryRun && err == nil && (creates || removes)
		if r.wouldLock && err == nil {
			err = r.predictParent(ctx, desired, end)
		}
		return outcome, err
	}
	for _, d := range r.uncreatedTags(previewed, desired) {
		end.gone[d.Member] = r.entryFor(d)
	}
	removed, releaseErr := r.lock.release(ctx, end)
	if done.revokedAccess && isLockedOut(releaseErr) {
		notice.Warn(ctx, "The task has pruned its own permissions, so the Secret %s still lists what was pruned. "+
			"The next run of the set that may write it brings it up to date.", r.Parent)
		releaseErr = nil
	}
	outcome.ParentUID = r.lock.parentUID
	outcome.ParentChanged = removed || !r.snapshot.exists() && err == nil
	return outcome, cmp.Or(err, releaseErr)
}

// predictParent tells Predict how a real run would have left the parent, so that a later dry run of the set finds its members.
func (r *run) predictParent(ctx context.Context, desired []Desired, end releaseOptions) error {
	before, err := r.store.Get(ctx)
	if err != nil || end.namespaceDeleted {
		return err
	}
	now, err := r.Parent.decode(before)
	if err != nil {
		return err
	}
	now.Lock = lease{}
	for _, d := range desired {
		now.Members[d.Member] = r.entryFor(d)
	}
	for member := range end.gone {
		delete(now.Members, member)
	}
	if r.Remove && len(now.Members) == 0 {
		r.Predict(before, withoutRecord(before))
		return nil
	}
	after, err := r.Parent.encode(now, before)
	if err == nil {
		r.Predict(before, after)
	}
	return err
}

// uncreatedTags returns the OpenShift image tags that this run has recorded, and then not created. The record must forget
// them, since it alone tells the set's tag from someone else's of that name.
func (r *run) uncreatedTags(previewed, applied []Desired) []Desired {
	written := memberNames(filter(applied, func(d Desired) bool { return d.Changes }))
	return filter(previewed, func(d Desired) bool {
		_, recorded := r.snapshot.Members[d.Member]
		return !HasLabel(d.GroupKind) && !recorded && !slices.Contains(written, d.Member)
	})
}

// apply writes the task's objects and waits for them. It returns them as they are afterwards.
func (r *run) apply(ctx context.Context, previewed []Desired) ([]Desired, error) {
	if err := r.fence(ctx, previewed); err != nil {
		return nil, err
	}
	desired, err := r.applier.Apply(ctx, r.lock)
	if err != nil {
		return desired, &ApplyError{Err: err, dropped: r.candidates}
	}
	if r.lock == nil && r.Waits && !r.DryRun {
		err = r.checkStillMembers(ctx, desired)
	}
	return desired, err
}

// checkStillMembers fails a run that waited without the lock, if another run has pruned one of its objects meanwhile.
func (r *run) checkStillMembers(ctx context.Context, desired []Desired) error {
	now, err := r.readParent(ctx)
	if err != nil {
		return err
	}
	lost := filter(memberNames(desired), func(member Member) bool {
		recorded, isMember := now.Members[member]
		return !isMember || recorded.Deleting
	})
	if len(lost) == 0 {
		return nil
	}
	return fmt.Errorf("another run of the set %s dropped some of this task's objects while it waited: run the task again.%s",
		r.Parent, formatMembers("Dropped", lost))
}

// fence protects the task's objects from the deletes of an earlier run that stalled or was killed. Such a delete may still
// arrive. It has a resourceVersion precondition, so giving the object a new version makes it fail.
func (r *run) fence(ctx context.Context, desired []Desired) error {
	exposed := filter(desired, func(d Desired) bool {
		return r.snapshot.Members[d.Member].Deleting && d.Object != nil && HasLabel(d.GroupKind)
	})
	if r.DryRun || len(exposed) == 0 {
		return nil
	}
	failures := make([]error, len(exposed))
	parallel.Each(len(exposed), concurrency, func(i int) { failures[i] = r.cluster.Touch(ctx, exposed[i].Object) })
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	// A delete may have arrived since the preview.
	_, err := r.applier.Preview(ctx)
	return err
}

// releaseOptionsAfter returns what to change in the parent after these deletions.
func (r *run) releaseOptionsAfter(done deletion) releaseOptions {
	end := releaseOptions{gone: map[Member]entry{}, removeEmpty: r.Remove, namespaceDeleted: slices.Contains(done.gone, r.namespace())}
	for _, member := range done.gone {
		end.gone[member] = r.snapshot.Members[member]
	}
	end.settled = filter(r.candidates, func(member Member) bool {
		return !r.snapshot.Members[member].Deleting && !slices.Contains(done.failed, member)
	})
	return end
}

// prune deletes the dropped members that no guard keeps, and warns of each that is kept.
func (r *run) prune(ctx context.Context, desired []Desired) (deletion, error) {
	p := r.plan
	if r.lock != nil || r.DryRun {
		// The writes and waits have changed what is in use, and may have changed which kinds are served.
		p = r.findDropped(ctx, desired)
		p.limitTo(r.candidates)
		r.applyGuards(ctx, p, desired)
	}
	if err := cmp.Or(p.err, ctx.Err()); err != nil {
		return deletion{}, fmt.Errorf("Nothing was pruned: %w", err)
	}
	for _, warning := range p.warnings {
		notice.Warn(ctx, "%s", warning)
	}
	done, err := r.deleteInStages(ctx, p)
	done.gone = append(done.gone, p.gone...)
	return done, err
}

// namespace returns the Namespace that holds the parent.
func (r *run) namespace() Member { return Member{GroupKind: namespaceKind, Name: r.Namespace} }

// ApplyError wraps the error of Applier.Apply. Nothing was pruned.
type ApplyError struct {
	Err     error
	dropped []Member
}

// Error returns the message of the wrapped error.
func (e *ApplyError) Error() string { return e.Err.Error() }

// Unwrap returns the error of Applier.Apply.
func (e *ApplyError) Unwrap() error { return e.Err }

// Collisions returns a hint that lists the dropped members of a failed object's kind, or "" if there are none. A renamed
// object collides with the old one if that holds something unique, such as a node port or a host name.
func (e *ApplyError) Collisions(failed Member) string {
	sameKind := filter(e.dropped, func(member Member) bool { return member.GroupKind == failed.GroupKind })
	if len(sameKind) == 0 {
		return ""
	}
	return " If the object was renamed, the old one may conflict with it: delete that first." +
		formatMembers("No longer defined", sameKind)
}
