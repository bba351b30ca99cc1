package rollback

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/prune"
	"kubeplay/internal/prune/livecluster"
)

// state says how far the rollback of one object has come.
type state int

const (
	// pending is the state of an object that the rollback has yet to reach.
	pending state = iota
	// undone is the state of an object that is restored, or was created and is deleted.
	undone
	// kept is the state of a created object that must not be deleted.
	kept
	// gone is the state of an object that someone else has deleted or replaced.
	gone
	// terminating is the state of a created object whose deletion has begun, and not ended.
	terminating
	// ownersLeft is the state of an object whose content is restored, and whose fields' owners are not.
	ownersLeft
	// scaleLeft is the state of a StatefulSet that is restored except for its replica count, so that its new claims stay.
	scaleLeft
	// failed is the state of an object that still has the task's changes.
	failed
	// unknown is the state of an object whose write may or may not have been carried out.
	unknown
)

// object is one object that the task has written, or may have.
type object struct {
	member prune.Member
	// items holds the task's definitions of the object. There is usually one.
	items []*apply.Item
	// writes holds the task's writes in order. It is empty only in the state unknown.
	writes []apply.Write
	// restores holds a Restore for each write, once the restore of the object has begun.
	restores []*apply.Restore
	// live is the object as last seen.
	live *unstructured.Unstructured
	// deletable is set if the task has created the object, and a rollback may delete objects of its kind.
	deletable bool
	// deleteLost is set if the response to a delete of the object was lost.
	deleteLost bool

	state state
	// reason is set in the states kept and scaleLeft, and err in terminating, ownersLeft, failed and unknown.
	reason string
	err    error
}

// collect sorts a batch's items into the objects that were written, in the order of their rollback, and the unchanged ones.
func (r *run) collect(ctx context.Context, items []*apply.Item) {
	written := map[prune.Member]*object{}
	for _, it := range items {
		writes, err := r.writesOf(ctx, it)
		isReview := slices.Equal(it.Resource.Verbs, []string{"create"})
		if len(writes) == 0 && err == nil || isReview {
			continue
		}
		live := it.Definition
		if len(writes) > 0 {
			live = writes[len(writes)-1].After
		}
		member := prune.MemberOf(live)
		o := written[member]
		if o == nil {
			o = &object{member: member}
			written[member] = o
			r.objects = append(r.objects, o)
		}
		o.items = append(o.items, it)
		o.writes = append(o.writes, writes...)
		o.live = live
		switch {
		case err != nil:
			o.state = unknown
			o.err = err
		case !o.isCreated():
			// It is restored, and not deleted.
		case it.IsNamespace():
			o.setFate(prune.Fate{KeptFor: "what it holds would be lost"})
		case !livecluster.IsPrunable(it.Resource):
			o.setFate(prune.Fate{KeptFor: "objects of its kind are never pruned"})
		default:
			o.deletable = true
		}
	}
	for _, it := range items {
		if live := lastSeen(it); live != nil && written[prune.MemberOf(live)] == nil {
			r.unchanged = append(r.unchanged, it)
		}
	}
	sortForRestore(r.objects)
}

// writesOf returns the task's writes of an item. The error says that there may be one more.
func (r *run) writesOf(ctx context.Context, it *apply.Item) ([]apply.Write, error) {
	if !it.Unanswered() {
		return it.Writes(), nil
	}
	err := r.persist(ctx, func() error { return r.applier.FindUnansweredWrite(ctx, it) })
	return it.Writes(), err
}

// isCreated reports whether the object did not exist before the task.
func (o *object) isCreated() bool { return len(o.writes) > 0 && o.writes[0].Before == nil }

// exists reports whether the object is known to be there, and not on its way out.
func (o *object) exists() bool {
	deleted := o.state == terminating || o.state == undone && o.isCreated()
	return !deleted && o.state != gone && len(o.writes) > 0
}

// setFate records the outcome of the attempt to delete a created object.
func (o *object) setFate(fate prune.Fate) {
	o.reason = fate.KeptFor
	o.err = fate.Err
	switch {
	case fate.KeptFor != "":
		o.state = kept
	case fate.Deleted && fate.Err != nil:
		o.state = terminating
	case fate.Err != nil:
		o.state = failed
	case fate.Deleted:
		o.state = undone
	default:
		o.state = gone
	}
}

// updateChanges makes the object's changes say whether any of the task's writes remain.
func (o *object) updateChanges() {
	for _, it := range o.items {
		it.Changed = it.Changed && o.state != undone && o.state != gone
		if o.state == scaleLeft {
			before := o.writes[0].Before
			it.Before = apply.Content(before)
			it.After = apply.Content(apply.WithReplicas(before, apply.Replicas(o.live)))
		}
	}
}
