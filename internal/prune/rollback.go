package prune

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// rollBack has the writes of a failed Apply taken back, and releases the lock. The record is then as the run found it,
// with the addition of the objects that keep some of the task's writes. It returns the cause.
func (r *run) rollBack(ctx context.Context, cause error) (Outcome, error) {
	left := r.RollBack(ctx, r.lock)
	if r.lock == nil {
		return Outcome{ParentUID: r.snapshot.uid}, cause
	}
	end := r.releaseOptionsAfter(deletion{})
	end.reverted = map[Member]entry{}
	end.removeEmpty = !r.snapshot.exists()
	for member, own := range r.lock.recorded() {
		found, wasMember := r.snapshot.Members[member]
		switch {
		case slices.Contains(left, member):
		case wasMember:
			found.Deleting = false // The fence has stopped any delete that was on its way.
			end.reverted[member] = found
		default:
			end.gone[member] = own
		}
	}
	removed, err := r.lock.release(ctx, end)
	if end.removeEmpty && apierrors.IsForbidden(err) { // An empty parent does no harm, and a locked one delays the next run.
		end.removeEmpty = false
		removed, err = r.lock.release(ctx, end)
	}
	outcome := Outcome{RecordErr: err, ParentChanged: !r.snapshot.exists() && !removed, Applied: left}
	if !removed {
		outcome.ParentUID = r.lock.parentUID
	}
	return outcome, cause
}
