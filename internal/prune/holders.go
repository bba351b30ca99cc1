package prune

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubeplay/internal/apply"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// keepHolders keeps each holder whose contents must stay. A holder is an object whose deletion takes others with it without
// owner references: an ImageStream, a CRD or a Namespace.
func (r *run) keepHolders(ctx context.Context, p *plan, desired []Desired) (err error) {
	staying := func() []Member { return slices.Concat(memberNames(desired), membersOf(p.toKeep), p.unlisted) }
	p.keepImageStreams(staying())
	// The CRDs come first, since whatever stays keeps the parent, and so the parent's namespace.
	for _, kind := range []schema.GroupKind{crdKind, namespaceKind} {
		kept := staying()
		p.keepIf(func(object *unstructured.Unstructured) (reason string) {
			if kindOf(object) == kind && err == nil {
				reason, err = r.holderKeepReason(ctx, p, object, kept)
			}
			return reason
		})
	}
	keepsParent := !r.Remove || len(staying()) > 0
	p.keepIf(func(object *unstructured.Unstructured) string {
		if keepsParent && MemberOf(object) == r.namespace() {
			return "it holds the set's parent"
		}
		return ""
	})
	return err
}

// keepImageStreams keeps each ImageStream that holds a tag which stays.
func (p *plan) keepImageStreams(kept []Member) {
	p.keepIf(func(object *unstructured.Unstructured) string {
		if kindOf(object) != imageStreamKind {
			return ""
		}
		return cascadeReason(filter(kept, func(member Member) bool {
			isTag := !HasLabel(member.GroupKind)
			return isTag && member.Namespace == object.GetNamespace() && strings.HasPrefix(member.Name, object.GetName()+":")
		}))
	})
}

// cascadeReason returns the reason to keep the holder of members that stay, or "" if there are none.
func cascadeReason(held []Member) string {
	if len(held) == 0 {
		return ""
	}
	return fmt.Sprintf("it would take with it %s, which stays", slices.MinFunc(held, compareMembers))
}

// holderKeepReason returns why a Namespace or a CRD must be kept for the sake of its contents, or "". If some of those
// cannot be listed, it is kept, and the plan is marked as postponed.
func (r *run) holderKeepReason(ctx context.Context, p *plan, holder *unstructured.Unstructured, kept []Member) (string, error) {
	held := filter(kept, func(member Member) bool {
		if kindOf(holder) == crdKind {
			return member.GroupKind == apply.DefinedKind(holder)
		}
		return member.Namespace == holder.GetName()
	})
	if len(held) > 0 {
		return cascadeReason(held), nil
	}
	contents, forbidden, err := r.contents(ctx, holder)
	if err != nil {
		return "", fmt.Errorf("it is not known what %s holds: %w", MemberOf(holder), err)
	}
	slices.SortFunc(contents, compareObjects)
	for _, object := range contents {
		if why := r.contentKeepReason(object); why != "" {
			return fmt.Sprintf("it would take with it %s, %s", MemberOf(object), why), nil
		}
	}
	if len(forbidden) > 0 {
		p.postponed = true
		return "it may hold objects that must stay. " + needsPermission(forbidden), nil
	}
	return "", nil
}

// contents lists what is in a Namespace or of a CRD's kind, and returns the lists that are forbidden.
func (r *run) contents(
	ctx context.Context, holder *unstructured.Unstructured,
) (held []*unstructured.Unstructured, forbidden []Query, err error) {
	if kindOf(holder) == crdKind {
		return listVisible(ctx, r.cluster, []Query{{Kind: apply.DefinedKind(holder), MetadataOnly: true}})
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

// contentKeepReason returns why an object must not be deleted with its Namespace or its CRD, or "" if it may be.
func (r *run) contentKeepReason(object *unstructured.Unstructured) string {
	set := object.GetLabels()[PartOfLabel]
	mark := keepMark(object)
	tool := otherTool(deployerMarks, object, &metav1.ObjectMeta{})
	switch {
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
	case apply.IsSetParent(object) && object.GetLabels()[idLabel] != r.ID():
		return "which records another set"
	case set == "" && tool != "":
		return "which belongs to " + tool
	}
	return ""
}
