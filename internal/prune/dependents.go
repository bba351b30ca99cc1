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

// allowClaims is the remedy for an object that is kept because of a PersistentVolumeClaim.
const allowClaims = "List PersistentVolumeClaim in prune.allow to delete it"

// keepOwners keeps each object whose deletion would cascade to a member that stays, or to a PersistentVolumeClaim that
// prune.allow does not cover. It follows owner references through any number of other objects, as from an operator's object
// through its StatefulSet to a claim.
func (r *run) keepOwners(ctx context.Context, p *plan, desired []Desired) error {
	if r.Orphans {
		return nil
	}
	claims, forbiddenClaims, err := r.guardedClaims(ctx, p)
	if err != nil {
		return err
	}
	kept := slices.Concat(objectsOf(desired), p.toKeep)
	between, forbiddenOwners, err := r.findOwners(ctx, p, slices.Concat(claims, kept))
	if err != nil {
		return err
	}
	reasons := r.ownerReasons(claims, kept, between, uidsOf(p.toDelete))
	p.keepIf(func(object *unstructured.Unstructured) string {
		policy := nested.Text(object.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
		switch {
		case policy == "Delete" && !r.allows(volumeClaimKind):
			return "its PersistentVolumeClaims would go with it, under whenDeleted: Delete" + r.advice(". "+allowClaims)
		case HasLabel(kindOf(object)):
			return reasons[object.GetUID()]
		}
		return ""
	})
	r.keepUnchecked(p, slices.Concat(forbiddenClaims, forbiddenOwners))
	return nil
}

// keepUnchecked keeps each likely owner of claims whose dependents could not be checked, because a list was forbidden. If it
// keeps a custom object, it also keeps the later stages, since the object's operator must be there to finalize it.
func (r *run) keepUnchecked(p *plan, forbidden []Query) {
	unchecked := p.postpone(func(object *unstructured.Unstructured) string {
		missing := filter(forbidden, func(query Query) bool { return query.Namespace == object.GetNamespace() })
		if len(missing) == 0 && object.GetNamespace() == "" && len(forbidden) > 0 {
			// A cluster-scoped owner may have dependents in any namespace.
			missing = filter(forbidden, func(query Query) bool { return query.Namespace == forbidden[0].Namespace })
		}
		if len(missing) == 0 || !oftenOwnsClaims(object) {
			return ""
		}
		return "it may own PersistentVolumeClaims or members, which would go with it. " + needsPermission(missing)
	})
	if custom := filter(unchecked, isCustom); len(custom) > 0 {
		p.keepIf(func(object *unstructured.Unstructured) string {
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

// isCustom reports whether the object's API group is not built into Kubernetes.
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

// ownerKind returns the group and kind that an owner reference names.
func ownerKind(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

// findOwners returns the owners of the objects, and their owners in turn, except for those that the plan deletes. It also
// returns the lists that are forbidden. An owner whose CRD the plan deletes is returned as owned by that CRD.
func (r *run) findOwners(
	ctx context.Context, p *plan, objects []*unstructured.Unstructured,
) (owners []*unstructured.Unstructured, forbidden []Query, err error) {
	crds := map[schema.GroupKind]types.UID{}
	for _, object := range p.toDelete {
		if kindOf(object) == crdKind {
			crds[apply.DefinedKind(object)] = object.GetUID()
		}
	}
	seen := uidsOf(p.toDelete)
	asked := sets.New[Query]()
	listed := map[types.UID]*unstructured.Unstructured{}
	// Each round goes one level up, with one list for each new kind and namespace.
	for len(objects) > 0 {
		var ownerUIDs []types.UID
		var queries []Query
		for _, object := range objects {
			for _, owner := range object.GetOwnerReferences() {
				if seen.Has(owner.UID) {
					continue
				}
				seen.Insert(owner.UID)
				ownerUIDs = append(ownerUIDs, owner.UID)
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
		for _, uid := range ownerUIDs {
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

// ownerReasons returns the reason to keep each owner, by UID, whose deletion would cascade to a claim or a kept object. The
// objects in between are those through which it may own one, and deleted holds the UIDs that the plan deletes.
func (r *run) ownerReasons(claims, kept, between []*unstructured.Unstructured, deleted sets.Set[types.UID]) map[types.UID]string {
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
	add(claims, "it would take with it %s"+r.advice(". "+allowClaims))
	return reasons
}

// dependents returns the UIDs of the objects that the garbage collector deletes after the owners, directly or through
// others. An object is collected only if all of its owners go.
func dependents(owners sets.Set[types.UID], objects []*unstructured.Unstructured) sets.Set[types.UID] {
	found := sets.New[types.UID]()
	survives := func(owner metav1.OwnerReference) bool { return !owners.Has(owner.UID) && !found.Has(owner.UID) }
	for {
		foundBefore := found.Len()
		for _, object := range objects {
			if references := object.GetOwnerReferences(); len(references) > 0 && !slices.ContainsFunc(references, survives) {
				found.Insert(object.GetUID())
			}
		}
		if found.Len() == foundBefore {
			return found
		}
	}
}
