package applyset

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
	// DefaultLease is how long a run may go unheard before others take it for killed.
	DefaultLease = 15 * time.Second
	// A lease this old has ended even by a clock that is well out.
	longDead = 10 * time.Minute
)

// Store reads and writes a parent.
type Store interface {
	// Get returns nil if there is no parent.
	Get(ctx context.Context) (*corev1.Secret, error)
	// Update writes what edit makes of the present parent, which may be nil, and reads again after a race.
	// edit returns its argument to write nothing, and nil to delete.
	Update(ctx context.Context, edit func(*corev1.Secret) (*corev1.Secret, error)) error
}

// Run is one task's dealings with a parent. It writes nothing until the first Claim.
type Run struct {
	Parent
	store Store
	lease time.Duration
	id    string

	// The parent as the run found it.
	found    *record
	foundUID types.UID
	foundAt  time.Time
	// horizon is the first revision of a run that overlaps this one. What such a run has claimed is not pruned.
	horizon int
	dead    []string

	mu      sync.Mutex
	claimed Claims
	// leased is set once the parent has named this run, and evicted if another run has struck it out since.
	leased, evicted bool
	stopRenewing    func()
}

// Begin reads the parent, and refuses one that is not this set's.
func Begin(ctx context.Context, parent Parent, store Store, lease time.Duration) (*Run, error) {
	secret, err := store.Get(ctx)
	if err != nil {
		return nil, err
	}
	r := &Run{Parent: parent, store: store, lease: lease, id: rand.Text(), foundAt: time.Now(), claimed: Claims{}}
	if r.found, err = parent.decode(secret); err != nil {
		return nil, err
	}
	if secret != nil {
		r.foundUID = secret.UID
	}
	r.horizon = r.found.Revision + 1
	return r, nil
}

// Existed reports whether there was a parent when the run began.
func (r *Run) Existed() bool { return r.foundUID != "" }

// Had reports whether the object was a member when the run began.
func (r *Run) Had(member Member) bool { return r.found.Members[member] > 0 }

// Claims gives, for each object that a run means to write, whether its definition has a Claimant.
type Claims map[Member]bool

// Marked reports whether the member's last definition had a Claimant, which is then no sign that it was taken over.
func (r *Run) Marked(member Member) bool { return r.found.Marked[member] }

// Claim makes sure that the parent names the object, before it is written. If it doesn't yet, all that are planned are
// recorded, which must include it.
func (r *Run) Claim(ctx context.Context, member Member, planned func() Claims) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, claimed := r.claimed[member]; claimed {
		return nil
	}
	claims := maps.Clone(r.claimed)
	maps.Copy(claims, planned())
	if r.stopRenewing == nil {
		r.keepRenewing(ctx)
	}
	if err := r.renew(ctx, claims); err != nil {
		return err
	}
	r.claimed = claims
	return nil
}

func (r *Run) renew(ctx context.Context, claims Claims) error {
	err := r.update(ctx, func(now *record) {
		own, known := now.Runs[r.id]
		if !known {
			now.Revision++
			own.Revision, r.evicted = now.Revision, r.evicted || r.leased
		}
		own.Renewed = time.Now().UTC()
		now.Runs[r.id] = own
		for member, marked := range claims {
			now.Members[member] = max(now.Members[member], own.Revision)
			if delete(now.Marked, member); marked {
				now.Marked[member] = true
			}
		}
	}, func(*record) bool { return true })
	r.leased = r.leased || err == nil
	return err
}

// keepRenewing lets a renewal in flight end, so that none lands after the lease is given up.
func (r *Run) keepRenewing(ctx context.Context) {
	pausing, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	r.stopRenewing = func() { cancel(); renewing.Wait() }
	renewing.Go(func() {
		for parallel.Sleep(pausing, r.lease/5) == nil {
			r.mu.Lock()
			if r.leased {
				_ = r.renew(ctx, r.claimed) // End finds out if the lease was lost.
			}
			r.mu.Unlock()
		}
	})
}

// End gives the lease up, and forgets the members that are gone. With removeEmpty it deletes a parent that has none
// left, and reports that.
func (r *Run) End(ctx context.Context, gone []Member, removeEmpty bool) (removed bool, err error) {
	if r.stopRenewing != nil {
		r.stopRenewing()
	} else if !r.Existed() || len(gone) == 0 && !removeEmpty {
		return false, nil
	}
	// A cancelled run still says that it has ended, which spares the next one the wait for its lease.
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	// Claims are made again if another run has struck them out, or else the objects would belong to no set.
	if r.leased && r.isStruckOut(ctx) {
		if err := r.renew(ctx, r.claimed); err != nil {
			return false, err
		}
	}
	err = r.update(ctx, func(now *record) {
		delete(now.Runs, r.id)
		for _, member := range gone {
			if now.Members[member] < r.horizon {
				delete(now.Members, member)
				delete(now.Marked, member)
			}
		}
	}, func(now *record) bool {
		removed = removeEmpty && len(now.Members)+len(now.Runs) == 0
		return !removed
	})
	if err == nil && r.evicted {
		err = errors.New("the parent lost this run's lease, so another run may have pruned some of its objects: run the task again")
	}
	return removed && err == nil, err
}

func (r *Run) isStruckOut(ctx context.Context) bool {
	now, _, err := r.read(ctx)
	return err == nil && now.Runs[r.id].Revision == 0
}

func (r *Run) read(ctx context.Context) (_ *record, sameParent bool, err error) {
	secret, err := r.store.Get(ctx)
	if err != nil {
		return nil, false, err
	}
	now, err := r.decode(secret)
	return now, secret != nil && secret.UID == r.foundUID, err
}

// update applies alter to the present record, and deletes the parent unless keep is true of the outcome.
func (r *Run) update(ctx context.Context, alter func(*record), keep func(*record) bool) error {
	var released *corev1.Secret
	err := r.store.Update(ctx, func(secret *corev1.Secret) (*corev1.Secret, error) {
		if released != nil && secret != nil && secret.UID == released.UID && !IsParent(secret) {
			return secret, nil // The answer was lost.
		}
		now, err := r.decode(secret)
		if err != nil {
			return nil, err
		}
		before := record{Members: maps.Clone(now.Members), Runs: maps.Clone(now.Runs)}
		switch alter(now); {
		case !keep(now):
			released = withoutRecord(secret)
			return released, nil
		case maps.Equal(before.Members, now.Members) && maps.Equal(before.Runs, now.Runs):
			return secret, nil
		case secret == nil:
			secret = &corev1.Secret{}
		}
		secret = secret.DeepCopy()
		return secret, r.encode(now, secret)
	})
	if err != nil {
		return fmt.Errorf("cannot record the set in the Secret %s: %w", r.Parent, err)
	}
	return nil
}
