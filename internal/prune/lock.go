package prune

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/base/parallel"
)

const (
	// leaseDuration is how long another run must see the lock unrenewed before it takes it over.
	leaseDuration = 15 * time.Second
	// renewDeadline is how long the holder trusts a renewal. The rest of leaseDuration is for its requests in flight to end.
	renewDeadline = 10 * time.Second
	// renewPeriod is the pause between two renewals, and renewTimeout the time limit of each.
	renewPeriod  = 2 * time.Second
	renewTimeout = 3 * time.Second
)

var (
	// errRaced says that the parent changed between a run's plan and its taking the lock.
	errRaced    = errors.New("another run of the set got in first")
	errLockLost = errors.New("this run lost the set's lock, so another run may have changed or pruned its objects: run the task again")
	errExpired  = errors.New("the set's lock could not be renewed in time, so nothing more was deleted: run the task again")
)

// Lock is a run's lease on a set, which is stored in the parent. Its exported methods do nothing on a nil Lock.
type Lock struct {
	parent Parent
	store  Store
	// holder is the random ID of this run.
	holder    string
	entryFor  func(Desired) entry
	parentUID types.UID
	// stopRenewing ends the background renewals, and waits until they have ended.
	stopRenewing func()

	// confirming lets one goroutine renew the lease for all that write concurrently.
	confirming sync.Mutex

	// mu guards the fields below.
	mu sync.Mutex
	// members holds the entries that this run has added to the record.
	members map[Member]entry
	// validUntil is when the last renewal stops being trusted.
	validUntil time.Time
	// lost is set once another run is known to have taken the lock.
	lost bool
}

// acquire takes the lock, if the parent is still as the run found it, and records what the run means to write and to delete.
// The lock is renewed until release is called.
func (r *run) acquire(ctx context.Context, desired []Desired) (*Lock, error) {
	l := &Lock{parent: r.Parent, store: r.store, holder: rand.Text(), entryFor: r.entryFor}
	l.members = l.entries(desired)
	started := time.Now()
	secret, err := l.update(ctx, func(secret *corev1.Secret, now *record) (*corev1.Secret, error) {
		switch {
		case now.Lock.Holder == l.holder: // The response was lost.
			return secret, nil
		case !r.snapshot.isVersionOf(secret):
			return nil, errRaced
		}
		now.Lock = lease{Holder: l.holder, Renewed: started.UTC()}
		maps.Copy(now.Members, l.members)
		now.setDeleting(r.candidates, true)
		return l.parent.encode(now, secret)
	})
	if err != nil {
		return nil, err
	}
	l.parentUID = secret.UID
	l.validUntil = started.Add(renewDeadline)
	l.keepRenewing(ctx)
	return l, nil
}

// entries returns the record's entry for each desired object whose kind is served.
func (l *Lock) entries(desired []Desired) map[Member]entry {
	entries := map[Member]entry{}
	for _, d := range desired {
		if !d.Unresolved {
			entries[d.Member] = l.entryFor(d)
		}
	}
	return entries
}

// AddMembers records members whose kind was not served when the lock was taken. Call it before writing them.
func (l *Lock) AddMembers(ctx context.Context, desired []Desired) error {
	if l == nil {
		return nil
	}
	l.confirming.Lock()
	defer l.confirming.Unlock()
	entries := l.entries(desired)
	maps.DeleteFunc(entries, func(member Member, _ entry) bool { return l.HasMember(member) })
	if len(entries) == 0 {
		return nil
	}
	return l.renew(ctx, entries)
}

// HasMember reports whether this run has recorded the member.
func (l *Lock) HasMember(member Member) bool {
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_, recorded := l.members[member]
	return recorded
}

// recorded returns the entries that this run has added to the record.
func (l *Lock) recorded() map[Member]entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.members)
}

// Confirm fails unless the run still holds the lock. It only asks the server if a renewal is overdue.
func (l *Lock) Confirm(ctx context.Context) error {
	if l == nil {
		return nil
	}
	l.confirming.Lock()
	defer l.confirming.Unlock()
	if l.remaining() > renewTimeout {
		return nil
	}
	return l.renew(ctx, nil)
}

// remaining returns how much longer the lock is sure to be held.
func (l *Lock) remaining() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lost {
		return 0
	}
	return time.Until(l.validUntil)
}

// whileHeld runs work with a context that is cancelled as soon as the lock may have expired. It returns an error if that
// happened, or if the lock was lost beforehand, in which case work does not run.
func (l *Lock) whileHeld(ctx context.Context, work func(context.Context)) error {
	if l == nil {
		work(ctx)
		return nil
	}
	if err := l.Confirm(ctx); err != nil {
		return err
	}
	held, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for l.remaining() > 0 && held.Err() == nil {
			_ = parallel.Sleep(held, min(l.remaining(), renewPeriod))
		}
		cancel(errExpired)
	}()
	work(held)
	return context.Cause(held)
}

// renew extends the lease, and adds entries to the set's members, both in the parent Secret and in l.
// If the lock is no longer this run's, it marks it as lost and returns errLockLost.
func (l *Lock) renew(ctx context.Context, entries map[Member]entry) error {
	started := time.Now()
	renewed := lease{Holder: l.holder, Renewed: started.UTC()}
	_, err := l.update(ctx, func(secret *corev1.Secret, now *record) (*corev1.Secret, error) {
		switch {
		case now.Lock.Holder != l.holder:
			return nil, errLockLost
		case now.Lock.equal(renewed) && len(entries) == 0: // The response was lost.
			return secret, nil
		}
		now.Lock = renewed
		maps.Copy(now.Members, entries)
		return l.parent.encode(now, secret)
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	if errors.Is(err, errLockLost) {
		l.lost = true
		return errLockLost
	}
	if err != nil {
		return err
	}
	maps.Copy(l.members, entries)
	if until := started.Add(renewDeadline); until.After(l.validUntil) {
		l.validUntil = until
	}
	return nil
}

// keepRenewing starts to renew the lease in the background, until stopRenewing is called or the lock is lost.
func (l *Lock) keepRenewing(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	l.stopRenewing = func() {
		cancel()
		renewing.Wait()
	}
	renewing.Go(func() {
		for parallel.Sleep(ctx, renewPeriod) == nil {
			// One request that hangs must not cost the lock.
			attempt, cancel := context.WithTimeout(ctx, renewTimeout)
			err := l.renew(attempt, nil)
			cancel()
			if errors.Is(err, errLockLost) {
				return
			}
		}
	})
}

// releaseOptions says what to change in the parent when the lock is released.
type releaseOptions struct {
	// gone holds the members to forget, each with its entry as the run found it.
	gone map[Member]entry
	// settled holds the members that no delete can still reach, and whose Deleting flag can be cleared.
	settled []Member
	// reverted holds the members whose entries go back to how the run found them.
	reverted map[Member]entry
	// removeEmpty deletes the parent if no member is left.
	removeEmpty bool
	// namespaceDeleted says that the parent goes with its namespace, and may have gone already.
	namespaceDeleted bool
}

// release stops the renewals, gives up the lock, and updates the set's members as end says. It reports whether the parent is gone.
// If the lock was lost, it records this run's members again, and returns errLockLost.
func (l *Lock) release(ctx context.Context, end releaseOptions) (removed bool, err error) {
	l.stopRenewing()
	// A cancelled run still unlocks, so that the next one need not wait for the lease to expire.
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	heldToEnd := false
	_, err = l.update(ctx, func(secret *corev1.Secret, now *record) (*corev1.Secret, error) {
		switch {
		case secret == nil && end.namespaceDeleted:
			removed = true
			return nil, nil
		case now.Lock.Holder != l.holder && heldToEnd: // The response was lost.
			return secret, nil
		case now.Lock.Holder != l.holder:
			return nil, errLockLost
		}
		heldToEnd = true
		now.Lock = lease{}
		now.setDeleting(end.settled, false)
		maps.Copy(now.Members, end.reverted)
		// An entry that differs was put back by a run that lost the lock, and may have created the object since.
		maps.DeleteFunc(now.Members, func(member Member, present entry) bool {
			found, isGone := end.gone[member]
			return isGone && found.Task == present.Task
		})
		removed = end.removeEmpty && len(now.Members) == 0
		if removed {
			return withoutRecord(secret), nil
		}
		return l.parent.encode(now, secret)
	})
	switch {
	case errors.Is(err, errLockLost):
		return false, errors.Join(errLockLost, l.restoreMembers(ctx))
	case errors.Is(err, errNotParent) && removed: // The record was taken out of the Secret, and the response was lost.
		return true, nil
	}
	return removed && err == nil, err
}

// restoreMembers records the run's members again after it lost the lock, or else they might belong to no set.
func (l *Lock) restoreMembers(ctx context.Context) error {
	if len(l.members) == 0 {
		return nil
	}
	_, err := l.update(ctx, func(secret *corev1.Secret, now *record) (*corev1.Secret, error) {
		for member, own := range l.members {
			now.Members[member] = entry{Marked: own.Marked, Late: own.Late, Task: l.holder, Deleting: now.Members[member].Deleting}
		}
		return l.parent.encode(now, secret)
	})
	return err
}

// update is Store.Update for an edit that also gets the decoded record.
func (l *Lock) update(ctx context.Context, edit func(*corev1.Secret, *record) (*corev1.Secret, error)) (*corev1.Secret, error) {
	secret, err := l.store.Update(ctx, func(secret *corev1.Secret) (*corev1.Secret, error) {
		now, err := l.parent.decode(secret)
		if err != nil {
			return nil, err
		}
		return edit(secret, now)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot record the set in the Secret %s: %w", l.parent, err)
	}
	return secret, nil
}
