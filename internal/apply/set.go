package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply/applyset"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
)

// Set makes a task's objects the members of an ApplySet, and prunes its other members.
type Set struct {
	applyset.Parent
	// Allow lists those of the kinds that hold data which may be pruned all the same.
	Allow []string
	// Lease is applyset.DefaultLease if zero.
	Lease time.Duration
}

// SetOutcome is what RunSet did.
type SetOutcome struct {
	// Applied has a change for each object, or none if the task was refused.
	Applied, Pruned ChangeSet
	// ParentChanged is set if the parent was created or deleted.
	ParentChanged bool
}

// setRun is one run on a set. Its hooks, which the Applier calls, do nothing on a nil one.
type setRun struct {
	*applyset.Run
	applier     *Applier
	allow       []string
	definitions []*unstructured.Unstructured
	// planned holds the members whose kinds were served from the start.
	planned applyset.Claims
	// home is the parent's Namespace, if this task has to create it before it can record anything.
	home *item
}

// RunSet is Run for the members of a set. It prunes only after every object has been written and awaited.
// With the state Absent and no objects it removes the set. The error leaves out those of Applied.
func (a *Applier) RunSet(ctx context.Context, set Set, objects []*unstructured.Unstructured) (outcome SetOutcome, err error) {
	if err := checkDefinitions(set.Parent, objects); err != nil {
		return outcome, err
	}
	run, err := applyset.Begin(ctx, set.Parent, parentStore{a.Client, set.Parent}, cmp.Or(set.Lease, applyset.DefaultLease))
	if a.State == Absent && errors.Is(err, applyset.ErrNoParent) {
		return outcome, nil
	} else if err != nil {
		return outcome, err
	}
	s := &setRun{Run: run, applier: a, allow: set.Allow, definitions: objects, planned: applyset.Claims{}}
	a.set = s
	items, changes := a.prepare(ctx, objects)
	a.dryRunAll(ctx, items)
	if err := s.plan(items); err != nil {
		return outcome, err
	}
	if outcome.Applied = changes; s.home != nil {
		a.handle(ctx, s.home)
	}
	if s.home == nil || s.home.Err == nil {
		a.run(ctx, items)
	}

	var gone []applyset.Member
	emptied := false
	if len(changes.Failed()) == 0 && ctx.Err() == nil {
		if err = s.claimUnchanged(ctx, items); err == nil {
			outcome.ParentChanged = !s.Existed() && slices.ContainsFunc(items, (*item).isTracked)
			outcome.Pruned, gone, emptied, err = s.prune(ctx, items)
		}
	}
	removes := a.State == Absent && emptied && s.Existed()
	if !a.DryRun {
		var failure error
		removes, failure = s.End(ctx, gone, removes)
		err = cmp.Or(err, failure)
	}
	outcome.ParentChanged = outcome.ParentChanged || removes
	return outcome, err
}

func checkDefinitions(parent applyset.Parent, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		switch set := nested.Text(object.Object, "metadata", "labels", applyset.PartOfLabel); {
		case object.GetName() == "":
			return fmt.Errorf("%s has no name, so each run would make a new one and prune the last: name it, or apply it in a task without prune", Title(object))
		case set != "" && set != parent.ID():
			return fmt.Errorf("the definition of %s says that it belongs to another set: remove its label %s", Title(object), applyset.PartOfLabel)
		}
	}
	return nil
}

// plan refuses the task, before any write, if one of its objects is not the set's to take.
func (s *setRun) plan(items []*item) error {
	var refusals []error
	for _, it := range items {
		if err := s.admit(it); err != nil {
			refusals = append(refusals, fmt.Errorf("%s cannot join the set %s: %w", it.Title(), s.Parent, err))
		}
		if it.isTracked() {
			s.planned[it.member()] = applyset.Claimant(it.Wanted) != ""
		}
		if !s.Existed() && s.home == nil && it.isNamespace() && it.Wanted.GetName() == s.Namespace && it.live == nil {
			s.home = it
		}
	}
	const shown = 10
	if more := len(refusals) - shown; more > 0 {
		refusals = append(refusals[:shown], fmt.Errorf("and %d more", more))
	}
	return errors.Join(refusals...)
}

// tracks is false for a kind that can't be pruned, such as a review. OpenShift refuses a new label on a Project.
func tracks(resource cluster.Resource) bool {
	return slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete") && resource.Group != "project.openshift.io"
}

func (it *item) isTracked() bool { return it.resolved && tracks(it.Resource) && !it.lacksNamespace() }

func (it *item) member() applyset.Member { return memberOf(it.Wanted) }

func memberOf(object *unstructured.Unstructured) applyset.Member {
	return applyset.Member{GroupKind: object.GroupVersionKind().GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// label marks a definition as a member's, so that the object is never there without the label.
func (s *setRun) label(it *item) {
	if s != nil && it.isTracked() {
		setMetadata(it.Wanted, "labels", applyset.PartOfLabel, s.ID())
	}
}

// unlabelled is for the last-applied annotation, where the label would show as a removal in every `kubectl diff`.
func (s *setRun) unlabelled(wanted *unstructured.Unstructured) *unstructured.Unstructured {
	if s == nil {
		return wanted
	}
	wanted = wanted.DeepCopy()
	unstructured.RemoveNestedField(wanted.Object, "metadata", "labels", applyset.PartOfLabel)
	if nested.IsEmpty(nested.Value(wanted.Object, "metadata", "labels")) {
		unstructured.RemoveNestedField(wanted.Object, "metadata", "labels")
	}
	return wanted
}

// admit judges the object as last read.
func (s *setRun) admit(it *item) error {
	switch {
	case s == nil || !it.isTracked():
		return nil
	case it.Resource.GroupResource().String() == "secrets" && it.Wanted.GetNamespace() == s.Namespace && it.Wanted.GetName() == s.Name:
		return errors.New("the set's parent is a Secret of that name. Choose another prune.set")
	case it.live == nil:
		return nil
	}
	return s.Admit(it.live, it.Wanted)
}

// enlist records the intent to write an object. A kind that is served only now brings all its objects at once.
func (s *setRun) enlist(ctx context.Context, it *item) error {
	if s == nil || s.applier.DryRun || it == s.home || s.applier.State == Created && it.live != nil {
		return nil
	}
	if !it.isTracked() {
		if it.isNamespace() && it.live == nil {
			notice.Warn(ctx, "%s is never pruned, since OpenShift lets nobody label it.", it.Title())
		}
		return nil
	}
	return s.claim(ctx, it)
}

func (s *setRun) claim(ctx context.Context, it *item) error {
	return s.Claim(ctx, it.member(), func() applyset.Claims {
		members := maps.Clone(s.planned)
		members[it.member()] = applyset.Claimant(it.Wanted) != ""
		for _, definition := range s.definitions {
			if member := memberOf(definition); member.GroupKind == it.member().GroupKind {
				if member.Namespace = cmp.Or(member.Namespace, s.applier.Client.Namespace()); !it.Resource.Namespaced {
					member.Namespace = ""
				}
				members[member] = applyset.Claimant(definition) != ""
			}
		}
		return members
	})
}

// claimUnchanged records the objects that needed no write, and that the parent lacks all the same.
func (s *setRun) claimUnchanged(ctx context.Context, items []*item) error {
	for _, it := range items {
		if !s.applier.DryRun && it.isTracked() && !s.Had(it.member()) {
			if err := s.claim(ctx, it); err != nil {
				return err
			}
		}
	}
	return nil
}
