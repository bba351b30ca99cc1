package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
)

// changedDuringRun is the reason to keep a member that is no longer as the rules and guards saw it.
const changedDuringRun = "it changed while the task ran. The next run decides"

// plan says what becomes of the recorded members that the task no longer defines.
type plan struct {
	// toDelete is sorted by kind, namespace and name.
	toDelete []*unstructured.Unstructured
	// toKeep holds the objects that a guard keeps. They remain members.
	toKeep []*unstructured.Unstructured
	// unlisted holds the members that may exist, and could not be listed. They remain members.
	unlisted []Member
	// gone holds the members that no longer exist, or no longer have the set's label.
	gone []Member
	// ownAccess holds those of toDelete that the task's own permissions may depend on.
	ownAccess sets.Set[Member]
	// postponed is set if an object stays only until nothing uses it, or until the task has the permission to check it.
	postponed bool
	warnings  []string
	// reasons holds why each object of toKeep is kept.
	reasons map[Member]string
	// err is the first read that failed. Nothing is pruned then.
	err error
}

// keepIf moves each object for which reason returns a reason from toDelete to toKeep, with a warning. An object that is
// being deleted already cannot be kept.
func (p *plan) keepIf(reason func(*unstructured.Unstructured) string) {
	var toDelete []*unstructured.Unstructured
	for _, object := range p.toDelete {
		why := reason(object)
		if why == "" || isTerminating(object) {
			toDelete = append(toDelete, object)
			continue
		}
		p.toKeep = append(p.toKeep, object)
		p.reasons[MemberOf(object)] = why
		p.warnings = append(p.warnings, notPruned(MemberOf(object), why))
	}
	p.toDelete = toDelete
}

// postpone is keepIf for objects that a later run is expected to prune. It returns the objects that it kept.
func (p *plan) postpone(reason func(*unstructured.Unstructured) string) []*unstructured.Unstructured {
	before := len(p.toKeep)
	p.keepIf(reason)
	kept := p.toKeep[before:]
	p.postponed = p.postponed || len(kept) > 0
	return kept
}

// notPruned returns the warning for a member that is kept.
func notPruned(member Member, why string) string {
	return fmt.Sprintf("%s was not pruned: %s.", member, why)
}

// isTerminating reports whether the object is being deleted.
func isTerminating(object *unstructured.Unstructured) bool {
	return object.GetDeletionTimestamp() != nil
}

// candidates returns the members that the run might delete.
func (p *plan) candidates() []Member {
	live := filter(p.toDelete, func(object *unstructured.Unstructured) bool { return !isTerminating(object) })
	return append(membersOf(live), p.unlisted...)
}

// limitTo keeps every object that the rules were not checked for.
func (p *plan) limitTo(checked []Member) {
	allowed := sets.New(checked...)
	p.keepIf(func(object *unstructured.Unstructured) string {
		if allowed.Has(MemberOf(object)) {
			return ""
		}
		return changedDuringRun
	})
}

// applyGuards runs the guards that depend on other objects, and so on what the task has written. It repeats them until none
// keeps more, since a kept object may in turn need its owner, its ConfigMap or its Namespace. A failure is recorded in the
// plan.
func (r *run) applyGuards(ctx context.Context, p *plan, desired []Desired) {
	guards := []func(context.Context, *plan, []Desired) error{r.keepOwners, r.keepInUse, r.keepOwnAccess, r.keepHolders}
	for {
		keptBefore := len(p.toKeep)
		for _, guard := range guards {
			if p.err == nil && len(p.toDelete) > 0 {
				p.err = guard(ctx, p, desired)
			}
		}
		if len(p.toKeep) == keptBefore {
			return
		}
	}
}

// findDropped lists the members that the task no longer defines, and plans their deletion. It keeps those that have a
// keepReason; the guards that depend on other objects are left to applyGuards.
func (r *run) findDropped(ctx context.Context, desired []Desired) *plan {
	desiredNames, desiredUIDs := desiredMembers(desired)
	groups := map[Query][]Member{}
	for member := range r.snapshot.Members {
		if !desiredNames.Has(member) {
			query := r.queryFor(member)
			groups[query] = append(groups[query], member)
		}
	}
	queries := slices.Collect(maps.Keys(groups))
	lists := make([][]*unstructured.Unstructured, len(queries))
	failures := make([]error, len(queries))
	parallel.Each(len(queries), concurrency, func(i int) { lists[i], failures[i] = r.cluster.List(ctx, queries[i]) })

	p := &plan{reasons: map[Member]string{}}
	for i, query := range queries {
		switch err := failures[i]; {
		case errors.Is(err, ErrNotServed):
			r.planUnserved(ctx, p, groups[query])
		case err != nil:
			p.unlisted = append(p.unlisted, groups[query]...)
			p.err = cmp.Or(p.err, fmt.Errorf("the set's %s objects cannot be listed: %w", query.Kind.Kind, err))
		default:
			p.addListed(groups[query], lists[i], desiredUIDs)
		}
	}
	slices.SortFunc(p.toDelete, compareObjects)
	slices.Sort(p.warnings)
	p.keepIf(r.keepReason)
	return p
}

// queryFor returns the query that finds a member, along with others of its kind and namespace.
func (r *run) queryFor(member Member) Query {
	query := Query{Kind: member.GroupKind, Namespace: member.Namespace}
	if HasLabel(member.GroupKind) && !r.discarding {
		query.Labels = r.selector()
	} else {
		query.Name = member.Name
	}
	// The guards read the spec of these kinds, and look for pod templates in custom ones.
	whole := []schema.GroupKind{crdKind, statefulSetKind, roleBindingKind, clusterRoleBindingKind, serviceAccountKind, ingressKind}
	query.MetadataOnly = cluster.IsBuiltIn(member.Group) && !slices.Contains(whole, query.Kind)
	return query
}

// addListed sorts dropped members into toDelete and gone, given the objects that their query found. An object that has only
// a copy of the label is not among the members, and so is ignored.
func (p *plan) addListed(members []Member, objects []*unstructured.Unstructured, desiredUIDs sets.Set[types.UID]) {
	live := map[Member]*unstructured.Unstructured{}
	for _, object := range objects {
		live[MemberOf(object)] = object
	}
	for _, member := range members {
		object := live[member]
		// Two API groups may serve one object, so the task may still define it under another kind.
		stillDefined := object != nil && HasLabel(member.GroupKind) && desiredUIDs.Has(object.GetUID())
		if object == nil || stillDefined {
			p.gone = append(p.gone, member)
		} else {
			p.toDelete = append(p.toDelete, object)
		}
	}
}

// planUnserved keeps members of a kind that is not served in the record, since their objects may still be stored.
// Only the removal of the set forgets them, and only if their CRD is gone.
func (r *run) planUnserved(ctx context.Context, p *plan, members []Member) {
	switch {
	case r.mayBeDefined(ctx, members[0].GroupKind):
		p.unlisted = append(p.unlisted, members...)
		for _, member := range members {
			p.warnings = append(p.warnings, notPruned(member, "the cluster does not serve its kind now. A later run prunes it"))
		}
	case r.Remove:
		p.gone = append(p.gone, members...)
	}
}

// mayBeDefined reports whether a CRD defines the kind. It is also true if that cannot be found out.
func (r *run) mayBeDefined(ctx context.Context, kind schema.GroupKind) bool {
	if cluster.IsBuiltIn(kind.Group) {
		return false
	}
	all, err := r.cluster.List(ctx, Query{Kind: crdKind, MetadataOnly: true})
	return err != nil || slices.ContainsFunc(all, func(crd *unstructured.Unstructured) bool {
		if _, group, _ := strings.Cut(crd.GetName(), "."); group != kind.Group {
			return false
		}
		whole, err := r.cluster.List(ctx, Query{Kind: crdKind, Name: crd.GetName()})
		return err != nil || len(whole) > 0 && apply.DefinedKind(whole[0]) == kind
	})
}

// desiredMembers returns the names and UIDs to keep. A kind that is not served yet is listed as both namespaced and
// cluster-scoped.
func desiredMembers(desired []Desired) (sets.Set[Member], sets.Set[types.UID]) {
	members := sets.New[Member]()
	uids := sets.New[types.UID]()
	for _, d := range desired {
		members.Insert(d.Member)
		members.Insert(impliedMembers(d)...)
		if d.Unresolved {
			members.Insert(Member{GroupKind: d.GroupKind, Name: d.Name})
		}
		if d.Object != nil && d.Object.GetUID() != "" && HasLabel(d.GroupKind) {
			uids.Insert(d.Object.GetUID())
		}
	}
	return members, uids
}

// impliedMembers returns the objects that a definition takes over: the Endpoints of a Service with a selector, and an
// ImageStream's tags.
func impliedMembers(d Desired) (members []Member) {
	switch d.GroupKind {
	case serviceKind:
		if len(nested.Map(d.Definition.Object, "spec", "selector")) > 0 {
			members = append(members, Member{endpointsKind, d.Namespace, d.Name})
		}
	case imageStreamKind:
		for _, tag := range nested.Maps(d.Definition.Object, "spec", "tags") {
			name := d.Name + ":" + nested.Text(tag, "name")
			members = append(members, Member{imageStreamTagKind, d.Namespace, name}, Member{imageTagKind, d.Namespace, name})
		}
	}
	return members
}
