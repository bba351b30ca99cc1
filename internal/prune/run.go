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

// minAttempts is how often a run plans again after another got in first, even if it has no time left to wait.
const minAttempts = 5

// run is one task's work on a set.
type run struct {
	Set
	store   Store
	cluster Cluster
	applier Applier

	found snapshot
	// late is set if a sibling has run on the set before this run.
	late bool
	// plan is what would be pruned, as it stood before the first write.
	plan *plan
	// atRisk holds the members that the rules were checked for. No other is deleted.
	atRisk []Member
	// lock is nil if the run writes nothing.
	lock *Lock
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
		r.found, err = r.awaitUnlocked(ctx, deadline)
		if set.Remove && (errors.Is(err, errNotParent) || err == nil && !r.found.exists()) {
			return Outcome{}, r.checkNoLeftovers(ctx)
		} else if err != nil {
			return Outcome{}, err
		}
		switch desired, err := r.begin(ctx); {
		case err == nil:
			return r.finish(ctx, desired)
		case !errors.Is(err, errRaced):
			return Outcome{ParentUID: r.found.uid}, err
		case attempt >= minAttempts && time.Now().After(deadline):
			return Outcome{}, fmt.Errorf("other runs kept changing the set %s for all of wait_timeout, so nothing was written. "+
				"Let them end, or raise wait_timeout", r.Parent)
		}
	}
}

// begin plans the run, checks the rules, and takes the lock if the plan needs it.
func (r *run) begin(ctx context.Context) ([]Desired, error) {
	desired, err := r.applier.Preview(ctx)
	if err == nil {
		err = r.admitAll(desired)
	}
	if err != nil {
		return nil, err
	}
	r.late = r.followsSibling()
	r.plan = r.findDropped(ctx, desired)
	r.atRisk = r.plan.atRisk()
	if err := r.checkRules(desired); err != nil {
		return nil, cmp.Or(r.checkUnchanged(ctx), err)
	}
	if r.DryRun || !r.needsLock(ctx, desired) {
		return desired, r.checkUnchanged(ctx)
	}
	if !r.found.exists() {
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
	if err == nil && !r.found.isVersionOf(secret) {
		return errRaced
	}
	return err
}

// needsLock reports whether the run has an object to write or delete, or something to change in the parent.
func (r *run) needsLock(ctx context.Context, desired []Desired) bool {
	outOfDate := func(d Desired) bool {
		recorded, isMember := r.found.Members[d.Member]
		wanted := r.entryFor(d)
		return d.Changes || !isMember || recorded.Deleting || recorded.Marked != wanted.Marked || recorded.Late != wanted.Late
	}
	expired := r.found.Lock.Holder != ""
	if expired || slices.ContainsFunc(desired, outOfDate) || r.Siblings.AlwaysLock && len(desired) > 0 {
		return true
	}
	r.spareNeeded(ctx, r.plan, desired)
	removesParent := r.Remove && len(r.found.Members) == 0
	return r.plan.err == nil && (len(r.plan.toDelete) > 0 || len(r.plan.gone) > 0 || removesParent)
}

// finish applies, prunes, and releases the lock.
func (r *run) finish(ctx context.Context, previewed []Desired) (Outcome, error) {
	var done deletion
	desired, err := r.apply(ctx, previewed)
	if err == nil {
		done, err = r.prune(ctx, desired)
	}
	outcome := Outcome{Pruned: done.pruned, ParentUID: r.found.uid, Applied: namesOf(desired)}
	end := r.ending(done)
	if r.lock == nil {
		creates := !r.found.exists() && len(desired) > 0
		removes := r.Remove && len(end.gone) == len(r.found.Members)
		outcome.ParentChanged = r.DryRun && err == nil && (creates || removes)
		return outcome, err
	}
	for _, d := range r.uncreatedTags(previewed, desired) {
		end.gone[d.Member] = r.entryFor(d)
	}
	removed, failure := r.lock.release(ctx, end)
	if done.revokedAccess && isLockedOut(failure) {
		notice.Warn(ctx, "The task has pruned its own permissions, so the Secret %s still lists what was pruned. "+
			"The next run of the set that may write it brings it up to date.", r.Parent)
		failure = nil
	}
	outcome.ParentUID = r.lock.parentUID
	outcome.ParentChanged = removed || !r.found.exists() && err == nil
	return outcome, cmp.Or(err, failure)
}

// uncreatedTags returns the tags that this run has recorded, and then not created.
// The record must forget them, since it alone tells the set's tag from someone else's of that name.
func (r *run) uncreatedTags(previewed, applied []Desired) []Desired {
	written := namesOf(where(applied, func(d Desired) bool { return d.Changes }))
	return where(previewed, func(d Desired) bool {
		_, recorded := r.found.Members[d.Member]
		return !HasLabel(d.GroupKind) && !recorded && !slices.Contains(written, d.Member)
	})
}

func (r *run) apply(ctx context.Context, previewed []Desired) ([]Desired, error) {
	if err := r.fence(ctx, previewed); err != nil {
		return nil, err
	}
	desired, err := r.applier.Apply(ctx, r.lock)
	if err != nil {
		return desired, &ApplyError{Err: err, dropped: r.atRisk}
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
	lost := where(namesOf(desired), func(member Member) bool {
		recorded, isMember := now.Members[member]
		return !isMember || recorded.Deleting
	})
	if len(lost) == 0 {
		return nil
	}
	return fmt.Errorf("another run of the set %s dropped some of this task's objects while it waited: run the task again.%s",
		r.Parent, listed("Dropped", lost))
}

// fence protects the objects that this run wants from the deletes of an earlier run that stalled or was killed.
// Such a delete may still arrive. It names the resourceVersion that was listed, so a new version makes it fail.
func (r *run) fence(ctx context.Context, desired []Desired) error {
	exposed := where(desired, func(d Desired) bool {
		return r.found.Members[d.Member].Deleting && d.Object != nil && HasLabel(d.GroupKind)
	})
	if r.DryRun || len(exposed) == 0 {
		return nil
	}
	failures := make([]error, len(exposed))
	parallel.Each(len(exposed), concurrency, func(i int) { failures[i] = r.cluster.Touch(ctx, exposed[i].Object) })
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	// One may have arrived since the preview.
	_, err := r.applier.Preview(ctx)
	return err
}

func (r *run) ending(done deletion) ending {
	end := ending{gone: map[Member]entry{}, removeEmpty: r.Remove, namespaceDeleted: slices.Contains(done.gone, r.namespace())}
	for _, member := range done.gone {
		end.gone[member] = r.found.Members[member]
	}
	end.settled = where(r.atRisk, func(member Member) bool {
		return !r.found.Members[member].Deleting && !slices.Contains(done.failed, member)
	})
	return end
}

// prune deletes the dropped members that may go, and warns of each that stays.
func (r *run) prune(ctx context.Context, desired []Desired) (deletion, error) {
	p := r.plan
	if r.lock != nil || r.DryRun {
		// The writes and waits have changed what is in use, and may have changed which kinds are served.
		p = r.findDropped(ctx, desired)
		p.limitTo(r.atRisk)
		r.spareNeeded(ctx, p, desired)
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

func (e *ApplyError) Error() string { return e.Err.Error() }
func (e *ApplyError) Unwrap() error { return e.Err }

// Collisions names the dropped members of a failed object's kind, to end a message with. It is empty if there are none.
// A renamed object collides with its old self if that holds something unique, such as a node port or a host name.
func (e *ApplyError) Collisions(failed Member) string {
	sameKind := where(e.dropped, func(member Member) bool { return member.GroupKind == failed.GroupKind })
	if len(sameKind) == 0 {
		return ""
	}
	return " If the object was renamed, its old self may be in the way: delete that first." + listed("No longer defined", sameKind)
}
