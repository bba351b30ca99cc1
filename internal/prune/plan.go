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

const changedMeanwhile = "it changed while the task ran. The next run decides"

// plan says what becomes of the recorded members that the task no longer defines.
type plan struct {
	// toDelete is sorted by kind, namespace and name.
	toDelete []*unstructured.Unstructured
	// staying holds the objects that a guard keeps. They remain members.
	staying []*unstructured.Unstructured
	// unseen holds the members that may exist, and could not be listed. They remain members.
	unseen []Member
	// gone holds the members that no longer exist, or no longer have the set's label.
	gone []Member
	// ownAccess holds those of toDelete that the task's own permissions may rest on.
	ownAccess sets.Set[Member]
	// postponed is set if an object stays only until nothing uses it, or until the task has the permission to check it.
	postponed bool
	warnings  []string
	// err is the first read that failed. Nothing is pruned then.
	err error
}

// spare keeps each object for which reason returns one.
func (p *plan) spare(reason func(*unstructured.Unstructured) string) {
	var toDelete []*unstructured.Unstructured
	for _, object := range p.toDelete {
		switch why := reason(object); {
		case why == "" || isTerminating(object):
			toDelete = append(toDelete, object)
		default:
			p.staying = append(p.staying, object)
			p.warnings = append(p.warnings, notPruned(MemberOf(object), why))
		}
	}
	p.toDelete = toDelete
}

// postpone spares objects that a later run is expected to prune, and returns them.
func (p *plan) postpone(reason func(*unstructured.Unstructured) string) []*unstructured.Unstructured {
	before := len(p.staying)
	p.spare(reason)
	spared := p.staying[before:]
	p.postponed = p.postponed || len(spared) > 0
	return spared
}

func notPruned(member Member, why string) string {
	return fmt.Sprintf("%s was not pruned: %s.", member, why)
}

func isTerminating(object *unstructured.Unstructured) bool {
	return object.GetDeletionTimestamp() != nil
}

// atRisk returns the members that the run might delete.
func (p *plan) atRisk() []Member {
	live := where(p.toDelete, func(object *unstructured.Unstructured) bool { return !isTerminating(object) })
	return append(membersOf(live), p.unseen...)
}

// limitTo spares whatever the rules have not seen.
func (p *plan) limitTo(checked []Member) {
	allowed := sets.New(checked...)
	p.spare(func(object *unstructured.Unstructured) string {
		if allowed.Has(MemberOf(object)) {
			return ""
		}
		return changedMeanwhile
	})
}

// spareNeeded applies the guards that depend on other objects, and so on what the task has written.
// It repeats them until none spares more, since what stays may in turn need its owner, its ConfigMap or its Namespace.
func (r *run) spareNeeded(ctx context.Context, p *plan, desired []Desired) {
	for count := -1; count < len(p.staying); {
		count = len(p.staying)
		for _, guard := range []func(context.Context, *plan, []Desired) error{r.spareOwners, r.spareInUse, r.spareOwnAccess, r.spareHolders} {
			if p.err == nil && len(p.toDelete) > 0 {
				p.err = guard(ctx, p, desired)
			}
		}
	}
}

// findDropped lists the members that the task no longer defines, and spares those that are protected for their own sake.
func (r *run) findDropped(ctx context.Context, desired []Desired) *plan {
	wanted, wantedUIDs := identities(desired)
	groups := map[Query][]Member{}
	for member := range r.found.Members {
		if !wanted.Has(member) {
			query := r.queryFor(member)
			groups[query] = append(groups[query], member)
		}
	}
	queries := slices.Collect(maps.Keys(groups))
	lists := make([][]*unstructured.Unstructured, len(queries))
	failures := make([]error, len(queries))
	parallel.Each(len(queries), concurrency, func(i int) { lists[i], failures[i] = r.cluster.List(ctx, queries[i]) })

	p := &plan{}
	for i, query := range queries {
		switch err := failures[i]; {
		case errors.Is(err, ErrNotServed):
			r.planUnserved(ctx, p, groups[query])
		case err != nil:
			p.unseen = append(p.unseen, groups[query]...)
			p.err = cmp.Or(p.err, fmt.Errorf("the set's %s objects cannot be listed: %w", query.Kind.Kind, err))
		default:
			p.addListed(groups[query], lists[i], wantedUIDs)
		}
	}
	slices.SortFunc(p.toDelete, compareObjects)
	slices.Sort(p.warnings)
	p.spare(r.protection)
	return p
}

// queryFor returns the query that finds a member, along with others of its kind and namespace.
func (r *run) queryFor(member Member) Query {
	query := Query{Kind: member.GroupKind, Namespace: member.Namespace}
	if HasLabel(member.GroupKind) {
		query.Labels = r.selector()
	} else {
		query.Name = member.Name
	}
	// The guards read the spec of these kinds, and look for pod templates in custom ones.
	whole := []schema.GroupKind{crdKind, statefulSetKind, roleBindingKind, clusterRoleBindingKind, serviceAccountKind, ingressKind}
	query.MetadataOnly = cluster.IsBuiltIn(member.Group) && !slices.Contains(whole, query.Kind)
	return query
}

// addListed plans the deletion of the members that a list has. An object that only has the label, by copy, is no member.
func (p *plan) addListed(members []Member, objects []*unstructured.Unstructured, wantedUIDs sets.Set[types.UID]) {
	live := map[Member]*unstructured.Unstructured{}
	for _, object := range objects {
		live[MemberOf(object)] = object
	}
	for _, member := range members {
		// Two API groups may serve one object.
		if object := live[member]; object == nil || HasLabel(member.GroupKind) && wantedUIDs.Has(object.GetUID()) {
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
		p.unseen = append(p.unseen, members...)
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

// identities returns the names and UIDs to keep. A kind that is not served yet is listed as both namespaced and cluster-scoped.
func identities(desired []Desired) (sets.Set[Member], sets.Set[types.UID]) {
	members := sets.New[Member]()
	uids := sets.New[types.UID]()
	for _, d := range desired {
		members.Insert(d.Member)
		members.Insert(implied(d)...)
		if d.Unresolved {
			members.Insert(Member{GroupKind: d.GroupKind, Name: d.Name})
		}
		if d.Object != nil && d.Object.GetUID() != "" && HasLabel(d.GroupKind) {
			uids.Insert(d.Object.GetUID())
		}
	}
	return members, uids
}

// implied returns the objects that a definition takes over: the Endpoints of a Service with a selector, and an ImageStream's tags.
func implied(d Desired) (members []Member) {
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
