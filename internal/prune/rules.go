package prune

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// ErrAskSiblings ends a run with Siblings.Ask that has something to prune. Nothing was written.
var ErrAskSiblings = errors.New("the run has something to prune, and must first know what the task's other items and hosts have applied")

// checkRules fails a run, before any write, whose deletions may not be meant.
func (r *run) checkRules(desired []Desired) error {
	if len(r.candidates) == 0 {
		return r.checkKeepsAMember(desired)
	}
	if r.Siblings.Ask {
		return ErrAskSiblings
	}
	if err := r.checkSiblings(); err != nil {
		return err
	}
	if r.CheckSources != nil {
		if err := r.CheckSources(); err != nil {
			return fmt.Errorf("%w\nNothing was written, since the task's sources may be incomplete.%s",
				err, formatMembers("It would prune", r.candidates))
		}
	}
	return r.checkKeepsAMember(desired)
}

// checkSiblings fails if a candidate for deletion belongs to another loop item or host of the task, which has either applied
// it in this run or is yet to.
func (r *run) checkSiblings() error {
	applied := sets.New(r.Siblings.Applied...)
	theirs := filter(r.candidates, func(member Member) bool {
		recorded := r.snapshot.Members[member]
		return r.Siblings.Task != "" && (applied.Has(member) || recorded.Task == r.Siblings.Task || recorded.Late && !r.Remove)
	})
	if len(theirs) == 0 {
		return nil
	}
	return fmt.Errorf("the task would prune what another of its loop items or hosts applies to the set %s, so nothing was written. "+
		"Give each its own prune.set, or apply all the objects at once.%s", r.Parent, formatMembers("It would prune", theirs))
}

// followsSibling reports whether another loop item or host has run on this set already.
func (r *run) followsSibling() bool {
	if r.Siblings.Task == "" {
		return false
	}
	for _, recorded := range r.snapshot.Members {
		if recorded.Task == r.Siblings.Task {
			return true
		}
	}
	return slices.Contains(r.Siblings.Parents, r.snapshot.uid)
}

// entryFor returns what the run records of a desired member.
func (r *run) entryFor(d Desired) entry {
	recorded, isMember := r.snapshot.Members[d.Member]
	// A member stops being late when the first of the siblings applies it.
	isFirst := r.Siblings.Task != "" && !r.late
	late := r.late && !isMember || recorded.Late && !isFirst
	return entry{Marked: otherOwner(d.Definition) != "", Task: r.Siblings.Task, Late: late}
}

// checkKeepsAMember fails a task that defines none of the set's members, Namespaces aside, since the set is then likely
// another task's. A member that a guard keeps counts too, since that other task would later prune what this one adds.
func (r *run) checkKeepsAMember(desired []Desired) error {
	dropped := slices.Concat(r.candidates, membersOf(r.plan.toKeep))
	dropped = filter(dropped, func(member Member) bool { return member.GroupKind != namespaceKind })
	if r.Remove || r.AllowEmpty || len(dropped) == 0 {
		return nil
	}
	keeps := slices.ContainsFunc(desired, func(d Desired) bool {
		_, recorded := r.snapshot.Members[d.Member]
		// The label finds an object that is recorded under another API group.
		labelled := d.Object != nil && HasLabel(d.GroupKind) && d.Object.GetLabels()[PartOfLabel] == r.ID()
		return d.GroupKind != namespaceKind && (recorded || labelled)
	})
	if keeps {
		return nil
	}
	return fmt.Errorf("the task defines none of the members of the set %s, so nothing was written. "+
		"If another task, loop item or host uses this set, give each its own prune.set. "+
		"If all the members are meant to be dropped, set prune.allow_empty.%s", r.Parent, formatMembers("Members", dropped))
}
