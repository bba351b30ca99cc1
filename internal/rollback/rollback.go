// Package rollback takes back the writes of an atomic task that has failed.
//
// It restores the objects that the task has updated, waits until those are ready, and deletes the objects that the task has
// created. Package apply restores one object, and package prune decides which objects may be deleted.
package rollback

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster/transport"
	"kubeplay/internal/prune"
	"kubeplay/internal/prune/livecluster"
)

const (
	// afterInterrupt is how long a rollback may go on once its task has been cancelled.
	afterInterrupt = 10 * time.Second
	// waitAfterInterrupt is the part of that time in which it may wait for the old state. The rest is for the deletes.
	waitAfterInterrupt = 5 * time.Second
	// maxUnanswered is how many steps in a row may get no response before the remaining objects are given up.
	maxUnanswered = 3
)

var errServerDown = errors.New("the server had stopped responding, so it was not attempted")

// run is the rollback of one task.
type run struct {
	applier *apply.Applier
	// lock is that of the task's set, or nil.
	lock *prune.Lock
	// objects are those that the task has written, in the order in which they are taken back.
	objects []*object
	// unchanged are the task's objects that exist and were not written.
	unchanged []*apply.Item
	// unanswered counts the latest steps that got no response.
	unanswered int
}

// Run takes back the writes of a batch that has failed. It updates the batch's changes to show only what remains of them.
// The lock is that of the task's set, or nil.
//
// If the task is cancelled, the rollback still runs for a few seconds.
func Run(task context.Context, applier *apply.Applier, batch *apply.Batch, lock *prune.Lock) *Outcome {
	ctx, cancel := outlast(task, afterInterrupt)
	defer cancel()
	waiting, stopWaiting := outlast(task, waitAfterInterrupt)
	defer stopWaiting()

	r := &run{applier: applier, lock: lock}
	r.collect(ctx, batch.Items())
	if len(r.objects) == 0 {
		return &Outcome{}
	}
	if !applier.DryRun {
		notice.Progress(ctx, "The task has failed. Rolling back its changes.")
	}
	r.discard(ctx, (*object).obstructs)
	scaleUnknown := r.includeAutoscaling(ctx, batch.Items())
	r.restore(ctx)
	// A new object may hold something that an old one needs back, such as a node port.
	if slices.ContainsFunc(r.objects, (*object).wasRejected) {
		r.discard(ctx, r.mayCollide)
		r.restore(ctx)
	}
	unready := r.awaitOldState(waiting)
	// These go last, since the failed release's pods need them until they have been replaced.
	r.discard(ctx, func(*object) bool { return true })
	for _, o := range r.objects {
		o.updateChanges()
	}
	return &Outcome{objects: r.objects, unready: unready, scaleUnknown: scaleUnknown, dryRun: applier.DryRun}
}

// outlast returns a context that ends this long after the task's.
func outlast(task context.Context, extra time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(task))
	stop := context.AfterFunc(task, func() { time.AfterFunc(extra, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

// restore takes back the updates that are still in place.
func (r *run) restore(ctx context.Context) {
	for _, o := range r.objects {
		if o.isCreated() || o.state != pending && !o.wasRejected() {
			continue
		}
		writes, scaleKeptFor := o.writesToRestore()
		if o.state == pending {
			for _, write := range writes {
				o.restores = append(o.restores, r.applier.NewRestore(write))
			}
		}
		o.err = r.persist(ctx, func() error { return r.restoreOne(ctx, o) })
		switch {
		case o.err == nil && scaleKeptFor != "":
			o.state = scaleLeft
			o.reason = scaleKeptFor
		case o.err == nil:
			o.state = undone
		case errors.Is(o.err, apply.ErrGone):
			o.setFate(prune.Fate{})
		case o.restores[0].ContentRestored:
			o.state = ownersLeft
		default:
			o.state = failed
		}
	}
}

// restoreOne takes back each of the task's writes of an object, the last one first.
func (r *run) restoreOne(ctx context.Context, o *object) error {
	for _, restore := range slices.Backward(o.restores) {
		if err := r.lock.Confirm(ctx); err != nil {
			return err
		}
		err := restore.Run(ctx)
		o.live = restore.Object
		if err != nil {
			return err
		}
	}
	return nil
}

// persist runs a step again as long as it fails for lack of a response, since one request that hangs must not leave a release
// half rolled back. After maxUnanswered such failures in a row it runs no step at all, so that a server which is down costs
// a few timeouts, and not one for each object.
func (r *run) persist(ctx context.Context, step func() error) error {
	err := errServerDown
	for r.unanswered < maxUnanswered {
		err = step()
		if !gotNoResponse(err) || ctx.Err() != nil {
			r.unanswered = 0
			break
		}
		r.unanswered++
	}
	return err
}

// gotNoResponse reports whether a request failed without a response from the server.
func gotNoResponse(err error) bool {
	_, unreachable := errors.AsType[*transport.UnreachableError](err)
	return unreachable || transport.IsLost(err)
}

// mayCollide reports whether a created object is of the same kind as one whose restore the server has rejected.
func (r *run) mayCollide(created *object) bool {
	return slices.ContainsFunc(r.objects, func(o *object) bool {
		return o.wasRejected() && o.member.GroupKind == created.member.GroupKind
	})
}

// wasRejected reports whether the server has rejected the object's old values.
func (o *object) wasRejected() bool {
	rejected := apierrors.IsInvalid(o.err) || apierrors.IsForbidden(o.err) || apierrors.IsBadRequest(o.err)
	return rejected && o.state == failed && !o.isCreated()
}

// discard deletes those of the created objects that selected chooses, unless a guard keeps them.
// One that was kept earlier is judged again, since what needed it may have gone.
func (r *run) discard(ctx context.Context, selected func(*object) bool) {
	chosen := func() []*object {
		return slices.DeleteFunc(slices.Clone(r.objects), func(o *object) bool {
			return !o.deletable || o.state == undone || o.state == gone || !selected(o)
		})
	}
	err := r.persist(ctx, func() error { return r.discardOnce(ctx, chosen()) })
	for _, o := range chosen() {
		if o.state == pending {
			o.setFate(prune.Fate{Err: err})
		}
	}
}

// discardOnce tries to delete the objects, and records each one's fate. It returns the error of a request that got no response.
func (r *run) discardOnce(ctx context.Context, chosen []*object) (unanswered error) {
	if len(chosen) == 0 {
		return nil
	}
	policy := r.applier.Delete.PropagationPolicy
	d := prune.Discarding{
		Cluster: livecluster.New(r.applier),
		Lock:    r.lock,
		DryRun:  r.applier.DryRun,
		Orphans: policy != nil && *policy == metav1.DeletePropagationOrphan,
	}
	for _, o := range r.objects {
		if slices.Contains(chosen, o) {
			d.Created = append(d.Created, o.writes[0].After)
		} else if o.exists() {
			d.Staying = append(d.Staying, o.live)
		}
	}
	for _, it := range r.unchanged {
		d.Staying = append(d.Staying, lastSeen(it))
	}
	fates := prune.Discard(ctx, d)
	for _, o := range chosen {
		fate := fates[o.member]
		// An object that is gone after a delete whose response was lost is this rollback's work.
		o.deleteLost = o.deleteLost || transport.IsLost(fate.Err)
		fate.Deleted = fate.Deleted || o.state == terminating || o.deleteLost && fate == prune.Fate{}
		o.setFate(fate)
		if gotNoResponse(fate.Err) {
			unanswered = fate.Err
		}
	}
	return unanswered
}

// lastSeen returns an object that exists and was not written, as the task last saw it.
func lastSeen(it *apply.Item) *unstructured.Unstructured {
	if it.After != nil {
		return it.Object
	}
	return it.Live
}
