package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/parallel"
)

// Discarding describes the deletion of objects that a failed task has created.
type Discarding struct {
	Cluster Cluster
	// Lock is that of the task's set, or nil.
	Lock *Lock
	// Created holds the objects to delete, as they were created.
	Created []*unstructured.Unstructured
	// Staying holds the task's other objects, as last seen.
	Staying []*unstructured.Unstructured
	// DryRun and Orphans are as in Set.
	DryRun, Orphans bool
}

// Fate is what became of one object in Discard. If no field is set, someone else had deleted or replaced it.
type Fate struct {
	// Deleted is set if the server has accepted the delete, or the object went with another.
	// Err may be set too, if the object then did not go.
	Deleted bool
	// KeptFor is the reason for which a guard has kept the object.
	KeptFor string
	Err     error
}

// Discard deletes objects in the order of a prune, and keeps each that a prune without prune.allow would keep.
// It returns what became of each.
func Discard(ctx context.Context, d Discarding) map[Member]Fate {
	r := &run{Set: Set{DryRun: d.DryRun, Orphans: d.Orphans}, cluster: d.Cluster, lock: d.Lock, discarding: true}
	r.snapshot.record = &record{Members: map[Member]entry{}}
	for _, object := range d.Created {
		r.snapshot.Members[MemberOf(object)] = entry{Marked: otherOwner(object) != ""}
	}
	staying := make([]Desired, len(d.Staying))
	for i, object := range d.Staying {
		staying[i] = Desired{Member: MemberOf(object), Definition: object, Object: object}
	}
	fates := map[Member]Fate{}
	p := r.planDiscard(ctx, d.Created, fates)
	p.keepIf(r.keepReason)
	r.applyGuards(ctx, p, staying)
	for member, reason := range p.reasons {
		fates[member] = Fate{KeptFor: reason}
	}
	stopped := p.err
	for stage := range stageCount {
		batch := filter(p.toDelete, func(object *unstructured.Unstructured) bool { return r.stageOf(p, MemberOf(object)) == stage })
		if len(batch) == 0 {
			continue
		}
		var attempts []attempt
		if stopped == nil {
			attempts, stopped = r.deleteStage(ctx, batch, stage)
		}
		for _, object := range batch {
			fates[MemberOf(object)] = Fate{Err: stopped}
		}
		for _, a := range attempts {
			fate := r.fateOf(ctx, a)
			fates[MemberOf(a.object)] = fate
			// The later stages were planned on the assumption that this one goes.
			if fate.Err != nil {
				stopped = cmp.Or(stopped, fmt.Errorf("it can only be deleted after %s", MemberOf(a.object)))
			}
		}
	}
	return fates
}

// fateOf returns the outcome of a delete in Discard. An object that has gone since the plan counts as deleted, since another
// of the deletes may have taken it along, as an ImageStream's does with its tags.
func (r *run) fateOf(ctx context.Context, a attempt) Fate {
	switch {
	case a.err == nil && !a.kept:
		return Fate{Deleted: true}
	case a.err != nil && !a.deleted:
		return Fate{Err: a.err}
	}
	// The object has changed, or the wait for it has failed. It may be gone by now, as a task may have a very short wait_timeout.
	live, err := r.readSame(ctx, a.object)
	if live != nil {
		err = cmp.Or(a.err, errors.New("it changed while it was being deleted"))
	}
	return Fate{Deleted: a.deleted || err == nil, Err: err}
}

// readSame reads an object afresh. It returns nil if that very object no longer exists.
func (r *run) readSame(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	query := r.queryFor(MemberOf(object))
	query.Name = object.GetName()
	found, err := r.cluster.List(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read: %w", err)
	}
	if len(found) == 0 || found[0].GetUID() != object.GetUID() {
		return nil, nil
	}
	return found[0], nil
}

// planDiscard reads the objects afresh, and plans the deletion of those that still exist. It adds the others to fates.
func (r *run) planDiscard(ctx context.Context, created []*unstructured.Unstructured, fates map[Member]Fate) *plan {
	found := make([]*unstructured.Unstructured, len(created))
	failures := make([]error, len(created))
	parallel.Each(len(created), concurrency, func(i int) { found[i], failures[i] = r.readSame(ctx, created[i]) })
	p := &plan{reasons: map[Member]string{}}
	for i, object := range created {
		switch {
		case failures[i] != nil:
			fates[MemberOf(object)] = Fate{Err: failures[i]}
			p.toKeep = append(p.toKeep, object)
		case found[i] != nil:
			p.toDelete = append(p.toDelete, found[i])
		default:
			fates[MemberOf(object)] = Fate{}
		}
	}
	slices.SortFunc(p.toDelete, compareObjects)
	return p
}
