package prune

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
)

const allowClaims = "List PersistentVolumeClaim in prune.allow to delete it"

// spareOwners keeps each object whose dependents must stay: a member, or a PersistentVolumeClaim that is not allowed.
func (r *run) spareOwners(ctx context.Context, p *plan, desired []Desired) error {
	if r.Orphans {
		return nil
	}
	claims, forbidden, err := r.guardedClaims(ctx, p)
	if err != nil {
		return err
	}
	reasons := ownerReasons(claims, slices.Concat(objectsOf(desired), p.staying), uidsOf(p.toDelete))
	p.spare(func(object *unstructured.Unstructured) string {
		policy := nested.Text(object.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
		switch {
		case policy == "Delete" && !r.allows(volumeClaimKind):
			return "its PersistentVolumeClaims would go with it, under whenDeleted: Delete. " + allowClaims
		case isCustom(object) && slices.Contains(forbidden, claimsQuery(object)):
			return "it may own PersistentVolumeClaims, which would go with it. " + needsPermission([]Query{claimsQuery(object)})
		case HasLabel(kindOf(object)):
			return reasons[object.GetUID()]
		}
		return ""
	})
	return nil
}

// guardedClaims lists the PersistentVolumeClaims that a dropped member might own, and returns the lists that are forbidden.
// A pod's own claims are ephemeral volumes, which are meant to go with it.
func (r *run) guardedClaims(ctx context.Context, p *plan) (claims []*unstructured.Unstructured, forbidden []Query, err error) {
	if r.allows(volumeClaimKind) {
		return nil, nil, nil
	}
	queries := sets.New[Query]()
	for _, object := range p.toDelete {
		if kindOf(object) == statefulSetKind || isCustom(object) {
			queries.Insert(claimsQuery(object))
		}
	}
	return listVisible(ctx, r.cluster, queries.UnsortedList())
}

// claimsQuery returns the query for the claims that an object might own. A cluster-scoped owner may have them in any namespace.
func claimsQuery(owner *unstructured.Unstructured) Query {
	return Query{Kind: volumeClaimKind, Namespace: owner.GetNamespace(), MetadataOnly: true}
}

func isCustom(object *unstructured.Unstructured) bool {
	return !cluster.IsBuiltIn(kindOf(object).Group)
}

// ownerReasons returns, by UID, why each of the deleted objects that would take a claim or a kept object along must stay.
func ownerReasons(claims, kept []*unstructured.Unstructured, deleted sets.Set[types.UID]) map[types.UID]string {
	reasons := map[types.UID]string{}
	add := func(objects []*unstructured.Unstructured, format string) {
		collected := dependents(deleted, objects)
		for _, object := range objects {
			if !collected.Has(object.GetUID()) || isTerminating(object) {
				continue
			}
			for _, owner := range object.GetOwnerReferences() {
				reasons[owner.UID] = fmt.Sprintf(format, MemberOf(object))
			}
		}
	}
	add(claims, "it would take with it %s. "+allowClaims)
	add(kept, "it would take with it %s, which stays")
	return reasons
}

func namesOf(desired []Desired) []Member {
	members := make([]Member, len(desired))
	for i, d := range desired {
		members[i] = d.Member
	}
	return members
}

func objectsOf(desired []Desired) (objects []*unstructured.Unstructured) {
	for _, d := range desired {
		if d.Object != nil {
			objects = append(objects, d.Object)
		}
	}
	return objects
}

// spareHolders keeps each CRD and Namespace that holds something which must stay.
func (r *run) spareHolders(ctx context.Context, p *plan, desired []Desired) (err error) {
	staying := func() []Member { return slices.Concat(namesOf(desired), membersOf(p.staying), p.unseen) }
	// The CRDs come first, since whatever stays keeps the parent, and so the parent's namespace.
	for _, kind := range []schema.GroupKind{crdKind, namespaceKind} {
		kept := staying()
		p.spare(func(object *unstructured.Unstructured) (reason string) {
			if kindOf(object) == kind && err == nil {
				reason, err = r.holding(ctx, object, kept)
			}
			return reason
		})
	}
	keepsParent := !r.Remove || len(staying()) > 0
	p.spare(func(object *unstructured.Unstructured) string {
		if keepsParent && MemberOf(object) == r.namespace() {
			return "it holds the set's parent"
		}
		return ""
	})
	return err
}

// holding says why a Namespace or a CRD must stay for the sake of what it holds, and is empty if it need not.
func (r *run) holding(ctx context.Context, holder *unstructured.Unstructured, kept []Member) (string, error) {
	held := where(kept, func(member Member) bool {
		if kindOf(holder) == crdKind {
			return member.GroupKind == DefinedKind(holder)
		}
		return member.Namespace == holder.GetName()
	})
	if len(held) > 0 {
		return fmt.Sprintf("it would take with it %s, which stays", slices.MinFunc(held, compareMembers)), nil
	}
	contents, forbidden, err := r.contents(ctx, holder)
	if err != nil {
		return "", fmt.Errorf("it is not known what %s holds: %w", MemberOf(holder), err)
	}
	slices.SortFunc(contents, compareObjects)
	for _, object := range contents {
		if why := r.mustOutlive(object); why != "" {
			return fmt.Sprintf("it would take with it %s, %s", MemberOf(object), why), nil
		}
	}
	if len(forbidden) > 0 {
		return "it may hold objects that must stay. " + needsPermission(forbidden), nil
	}
	return "", nil
}

// contents lists what is in a Namespace or of a CRD's kind, and returns the lists that are forbidden.
func (r *run) contents(ctx context.Context, holder *unstructured.Unstructured) (held []*unstructured.Unstructured, forbidden []Query, err error) {
	if kindOf(holder) == crdKind {
		return listVisible(ctx, r.cluster, []Query{{Kind: DefinedKind(holder), MetadataOnly: true}})
	}
	kinds, err := r.cluster.Kinds(ctx)
	if err != nil {
		return nil, nil, err
	}
	var queries []Query
	for _, kind := range kinds {
		if kind.Namespaced && !isDerived(kind.GroupKind) {
			queries = append(queries, Query{Kind: kind.GroupKind, Namespace: holder.GetName(), MetadataOnly: true})
		}
	}
	return listVisible(withoutWarnings(ctx), r.cluster, queries)
}

// isDerived reports whether objects of a kind only show or report on others.
func isDerived(kind schema.GroupKind) bool { return kind.Kind == "Event" || !HasLabel(kind) }

// mustOutlive says why an object must not go with its Namespace or its CRD, and is empty if it may.
func (r *run) mustOutlive(object *unstructured.Unstructured) string {
	set := object.GetLabels()[PartOfLabel]
	switch mark, tool := keepMark(object), otherTool(deployerMarks, object, &metav1.ObjectMeta{}); {
	case isTerminating(object):
		return ""
	case kindOf(object) == volumeClaimKind && !r.allows(volumeClaimKind):
		return "which holds data. " + allowClaims
	case metav1.GetControllerOfNoCopy(object) != nil: // It goes with its controller, whose marks it may have copied.
		return ""
	case mark != "":
		return "which is marked " + mark
	case set != "" && set != r.ID():
		return "which belongs to another set"
	case IsParent(object) && object.GetLabels()[idLabel] != r.ID():
		return "which records another set"
	case set == "" && tool != "":
		return "which belongs to " + tool
	}
	return ""
}
