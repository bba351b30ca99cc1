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

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
)

const allowClaims = "List PersistentVolumeClaim in prune.allow to delete it"

// spareOwners keeps each object whose dependents must stay: a member, or a PersistentVolumeClaim that is not allowed.
// It follows owners through any number of other objects, as from an operator's object through its StatefulSet to a claim.
func (r *run) spareOwners(ctx context.Context, p *plan, desired []Desired) error {
	if r.Orphans {
		return nil
	}
	claims, forbiddenClaims, err := r.guardedClaims(ctx, p)
	if err != nil {
		return err
	}
	kept := slices.Concat(objectsOf(desired), p.staying)
	between, forbiddenOwners, err := r.findOwners(ctx, p, slices.Concat(claims, kept))
	if err != nil {
		return err
	}
	reasons := ownerReasons(claims, kept, between, uidsOf(p.toDelete))
	p.spare(func(object *unstructured.Unstructured) string {
		policy := nested.Text(object.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
		switch {
		case policy == "Delete" && !r.allows(volumeClaimKind):
			return "its PersistentVolumeClaims would go with it, under whenDeleted: Delete. " + allowClaims
		case HasLabel(kindOf(object)):
			return reasons[object.GetUID()]
		}
		return ""
	})
	r.spareUnchecked(p, slices.Concat(forbiddenClaims, forbiddenOwners))
	return nil
}

// spareUnchecked keeps each likely owner of claims for which a list was forbidden.
// A custom object that stays so also keeps the later stages, since its operator must be there to finalize it.
func (r *run) spareUnchecked(p *plan, forbidden []Query) {
	unchecked := p.postpone(func(object *unstructured.Unstructured) string {
		missing := where(forbidden, func(query Query) bool { return query.Namespace == object.GetNamespace() })
		if len(missing) == 0 && object.GetNamespace() == "" && len(forbidden) > 0 {
			// A cluster-scoped owner may have dependents in any namespace.
			missing = where(forbidden, func(query Query) bool { return query.Namespace == forbidden[0].Namespace })
		}
		if len(missing) == 0 || !oftenOwnsClaims(object) {
			return ""
		}
		return "it may own PersistentVolumeClaims or members, which would go with it. " + needsPermission(missing)
	})
	if custom := where(unchecked, isCustom); len(custom) > 0 {
		p.spare(func(object *unstructured.Unstructured) string {
			if r.stageOf(p, MemberOf(object)) <= stageCustom {
				return ""
			}
			return fmt.Sprintf("it is deleted after %s, which stays", MemberOf(custom[0]))
		})
	}
}

// oftenOwnsClaims reports whether a controller may make the object, or the objects of a CRD, the owner of a claim.
func oftenOwnsClaims(object *unstructured.Unstructured) bool {
	return isCustom(object) || kindOf(object) == statefulSetKind || kindOf(object) == crdKind
}

func isCustom(object *unstructured.Unstructured) bool {
	return !cluster.IsBuiltIn(kindOf(object).Group)
}

// guardedClaims lists the PersistentVolumeClaims that a dropped member might own, and returns the lists that are forbidden.
// A cluster-scoped owner may have them in any namespace.
func (r *run) guardedClaims(ctx context.Context, p *plan) (claims []*unstructured.Unstructured, forbidden []Query, err error) {
	if r.allows(volumeClaimKind) {
		return nil, nil, nil
	}
	queries := sets.New[Query]()
	for _, object := range p.toDelete {
		queries.Insert(Query{Kind: volumeClaimKind, Namespace: object.GetNamespace(), MetadataOnly: true})
	}
	claims, forbidden, err = listVisible(ctx, r.cluster, queries.UnsortedList())
	return slices.DeleteFunc(claims, isEphemeral), forbidden, err
}

// isEphemeral reports whether a claim is a pod's own volume, which is meant to go with it.
func isEphemeral(claim *unstructured.Unstructured) bool {
	return slices.ContainsFunc(claim.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return ownerKind(owner) == podKind })
}

func ownerKind(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

// findOwners returns the owners of the objects, and theirs in turn, short of those that the plan deletes.
// It also returns the lists that are forbidden. The object of a CRD that the plan deletes counts as owned by that CRD.
func (r *run) findOwners(ctx context.Context, p *plan, objects []*unstructured.Unstructured) (owners []*unstructured.Unstructured, forbidden []Query, err error) {
	crds := map[schema.GroupKind]types.UID{}
	for _, object := range p.toDelete {
		if kindOf(object) == crdKind {
			crds[apply.DefinedKind(object)] = object.GetUID()
		}
	}
	seen := uidsOf(p.toDelete)
	asked := sets.New[Query]()
	listed := map[types.UID]*unstructured.Unstructured{}
	for len(objects) > 0 {
		var wanted []types.UID
		var queries []Query
		for _, object := range objects {
			for _, owner := range object.GetOwnerReferences() {
				if seen.Has(owner.UID) {
					continue
				}
				seen.Insert(owner.UID)
				wanted = append(wanted, owner.UID)
				query := Query{Kind: ownerKind(owner), Namespace: object.GetNamespace(), MetadataOnly: true}
				if !asked.Has(query) {
					asked.Insert(query)
					queries = append(queries, query)
				}
			}
		}
		found, denied, err := listVisible(withoutWarnings(ctx), r.cluster, queries)
		if err != nil {
			return nil, nil, fmt.Errorf("it is not known what the dropped members own: %w", err)
		}
		forbidden = append(forbidden, denied...)
		for _, object := range found {
			listed[object.GetUID()] = object
		}
		objects = nil
		for _, uid := range wanted {
			owner := listed[uid]
			if owner == nil {
				continue
			}
			if crd, goes := crds[kindOf(owner)]; goes {
				owner.SetOwnerReferences([]metav1.OwnerReference{{UID: crd}})
			}
			objects = append(objects, owner)
		}
		owners = append(owners, objects...)
	}
	return owners, forbidden, nil
}

// ownerReasons returns, by UID, why each of the deleted objects that would take a claim or a kept object along must stay.
// between holds the objects through which they may own one.
func ownerReasons(claims, kept, between []*unstructured.Unstructured, deleted sets.Set[types.UID]) map[types.UID]string {
	byUID := map[types.UID]*unstructured.Unstructured{}
	for _, object := range between {
		byUID[object.GetUID()] = object
	}
	reasons := map[types.UID]string{}
	var blame func(object *unstructured.Unstructured, reason string)
	blame = func(object *unstructured.Unstructured, reason string) {
		for _, owner := range object.GetOwnerReferences() {
			if reasons[owner.UID] != "" {
				continue
			}
			reasons[owner.UID] = reason
			if next := byUID[owner.UID]; next != nil {
				blame(next, reason)
			}
		}
	}
	collected := dependents(deleted, slices.Concat(claims, kept, between))
	add := func(objects []*unstructured.Unstructured, format string) {
		for _, object := range objects {
			if collected.Has(object.GetUID()) && !isTerminating(object) {
				blame(object, fmt.Sprintf(format, MemberOf(object)))
			}
		}
	}
	add(kept, "it would take with it %s, which stays")
	add(claims, "it would take with it %s. "+allowClaims)
	return reasons
}

// dependents returns the objects that the garbage collector deletes after the owners, directly or through others.
func dependents(owners sets.Set[types.UID], objects []*unstructured.Unstructured) sets.Set[types.UID] {
	found := sets.New[types.UID]()
	outlasts := func(owner metav1.OwnerReference) bool { return !owners.Has(owner.UID) && !found.Has(owner.UID) }
	for count := -1; count < found.Len(); {
		count = found.Len()
		for _, object := range objects {
			if references := object.GetOwnerReferences(); len(references) > 0 && !slices.ContainsFunc(references, outlasts) {
				found.Insert(object.GetUID())
			}
		}
	}
	return found
}
