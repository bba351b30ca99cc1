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
	renewPeriod   = 2 * time.Second
	renewTimeout  = 3 * time.Second
)

var (
	// errRaced says that the parent changed between a run's plan and its taking the lock.
	errRaced    = errors.New("another run of the set got in first")
	errLockLost = errors.New("this run lost the set's lock, so another run may have changed or pruned its objects: run the task again")
	errExpired  = errors.New("the set's lock could not be renewed in time, so nothing more was deleted: run the task again")
)

// Lock is a run's hold on a set. Its exported methods do nothing on a nil one.
type Lock struct {
	parent    Parent
	store     Store
	holder    string
	entryFor  func(Desired) entry
	parentUID types.UID
	// stopRenewing returns when the renewals have ended.
	stopRenewing func()

	// confirming lets one goroutine renew for all that write side by side.
	confirming sync.Mutex

	mu         sync.Mutex
	claimed    map[Member]entry
	validUntil time.Time
	lost       bool
}

// acquire takes the lock, if the parent is still as the run found it, and records what the run means to write and to delete.
// The lock is renewed until release is called.
func (r *run) acquire(ctx context.Context, desired []Desired) (*Lock, error) {
	l := &Lock{parent: r.Parent, store: r.store, holder: rand.Text(), entryFor: r.entryFor}
	l.claimed = l.entries(desired)
	started := time.Now()
	secret, err := l.update(ctx, func(secret *corev1.Secret, now *record) (*corev1.Secret, error) {
		switch {
		case now.Lock.Holder == l.holder: // The response was lost.
			return secret, nil
		case !r.found.isVersionOf(secret):
			return nil, errRaced
		}
		now.Lock = lease{Holder: l.holder, Renewed: started.UTC()}
		maps.Copy(now.Members, l.claimed)
		now.setDeleting(r.atRisk, true)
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

func (l *Lock) entries(desired []Desired) map[Member]entry {
	entries := map[Member]entry{}
	for _, d := range desired {
		if !d.Unresolved {
			entries[d.Member] = l.entryFor(d)
		}
	}
	return entries
}

// Claim records members whose kind was not served when the lock was taken. Call it before writing them.
func (l *Lock) Claim(ctx context.Context, desired []Desired) error {
	if l == nil {
		return nil
	}
	l.confirming.Lock()
	defer l.confirming.Unlock()
	entries := l.entries(desired)
	maps.DeleteFunc(entries, func(member Member, _ entry) bool { return l.Claims(member) })
	if len(entries) == 0 {
		return nil
	}
	return l.renew(ctx, entries)
}

// Claims reports whether the run has recorded a member.
func (l *Lock) Claims(member Member) bool {
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_, claimed := l.claimed[member]
	return claimed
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

// whileHeld runs work with a context that ends as soon as the lock is in doubt.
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

// renew extends the lease, and adds entries to the record.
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
	} else if err != nil {
		return err
	}
	maps.Copy(l.claimed, entries)
	if until := started.Add(renewDeadline); until.After(l.validUntil) {
		l.validUntil = until
	}
	return nil
}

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

// ending says what a run leaves in the parent.
type ending struct {
	// gone holds the members to forget, each with its entry as the run found it.
	gone map[Member]entry
	// settled holds the members that no delete can still reach.
	settled []Member
	// removeEmpty deletes the parent if no member is left.
	removeEmpty bool
	// namespaceDeleted says that the parent goes with its namespace, and may have gone already.
	namespaceDeleted bool
}

// release gives the lock up, and reports whether the parent is gone. It fails if the lock was lost on the way.
func (l *Lock) release(ctx context.Context, end ending) (removed bool, err error) {
	l.stopRenewing()
	// A cancelled run still unlocks, which spares the next one the wait.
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
		return false, errors.Join(errLockLost, l.restoreClaims(ctx))
	case errors.Is(err, errNotParent) && removed: // The record was taken out of the Secret, and the response was lost.
		return true, nil
	}
	return removed && err == nil, err
}

// restoreClaims records the run's members again after it lost the lock, or else they might belong to no set.
func (l *Lock) restoreClaims(ctx context.Context) error {
	if len(l.claimed) == 0 {
		return nil
	}
	_, err := l.update(ctx, func(secret *corev1.Secret, now *record) (*corev1.Secret, error) {
		for member, claim := range l.claimed {
			now.Members[member] = entry{Marked: claim.Marked, Late: claim.Late, Task: l.holder, Deleting: now.Members[member].Deleting}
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
