package applyset

import (
	"context"
	"maps"
	"slices"
	"time"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
)

// Stale returns the members that the run found and does not want. If one may be the work of a run that has not ended,
// it first watches that run's lease, to tell whether it is alive or was killed.
func (r *Run) Stale(ctx context.Context, wanted map[Member]bool) (stale []Member, err error) {
	newest := 0
	for member, revision := range r.found.Members {
		if !wanted[member] {
			stale, newest = append(stale, member), max(newest, revision)
		}
	}
	// A set that is being emptied must also lose the leases of killed runs, or its parent would stay.
	suspects := maps.Clone(r.found.Runs)
	maps.DeleteFunc(suspects, func(id string, other lease) bool {
		if time.Since(other.Renewed) > longDead {
			r.dead = append(r.dead, id)
			return true
		}
		return other.Revision > newest && len(wanted) > 0
	})
	if len(suspects) > 0 {
		describe := func(context.Context) string {
			return "Set " + r.Parent.String() + ": waiting to see whether an earlier run is still at work"
		}
		notice.While(ctx, describe, func() { err = r.watch(ctx, suspects) })
	}
	return stale, err
}

func (r *Run) watch(ctx context.Context, suspects map[string]lease) error {
	for {
		expired := time.Since(r.foundAt) > r.lease
		now, _, err := r.read(ctx)
		if err != nil {
			return err
		}
		for id, other := range suspects {
			if !now.Runs[id].Renewed.Equal(other.Renewed) {
				r.horizon = min(r.horizon, other.Revision)
				delete(suspects, id)
			}
		}
		if expired || len(suspects) == 0 {
			r.dead = slices.AppendSeq(r.dead, maps.Keys(suspects))
			return nil
		}
		if err := parallel.Sleep(ctx, r.lease/30); err != nil {
			return err
		}
	}
}

// Evict strikes out the runs that Stale took for killed, before any of their objects is pruned. One that was only stalled
// then finds out. One that has stirred since counts as alive.
func (r *Run) Evict(ctx context.Context) error {
	if len(r.dead) == 0 {
		return nil
	}
	var stirred []int
	err := r.update(ctx, func(now *record) {
		for _, id := range r.dead {
			if other, known := now.Runs[id]; other.Renewed.Equal(r.found.Runs[id].Renewed) {
				delete(now.Runs, id)
			} else if known {
				stirred = append(stirred, other.Revision)
			}
		}
	}, func(*record) bool { return true })
	r.horizon = slices.Min(append(stirred, r.horizon))
	return err
}

// Contested returns the members that an overlapping run has claimed. Call it after the objects are listed: a run claims
// before it writes, so whoever made a listed object is then known.
func (r *Run) Contested(ctx context.Context) (map[Member]bool, error) {
	now, sameParent, err := r.read(ctx)
	if err != nil {
		return nil, err
	}
	if !sameParent { // Its revisions have started again.
		r.horizon = 0
	}
	contested := map[Member]bool{}
	for member, revision := range now.Members {
		if revision >= r.horizon {
			contested[member] = true
		}
	}
	return contested, nil
}
