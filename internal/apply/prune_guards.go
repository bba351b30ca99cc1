package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kubeplay/internal/apply/applyset"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
)

const pruneAnnotation = "kubeplay/prune"

// guarded are the resources whose deletion takes data with it.
var guarded = []string{"namespaces", "customresourcedefinitions.apiextensions.k8s.io", "persistentvolumes", "persistentvolumeclaims"}

func isNamespaces(resource cluster.Resource) bool {
	return resource.GroupResource().String() == "namespaces"
}

func isCRDs(resource cluster.Resource) bool {
	return resource.GroupResource().String() == "customresourcedefinitions.apiextensions.k8s.io"
}

// spare returns the stale members that may go, and warns of each that stays. contested are those of an overlapping run.
func (s *setRun) spare(ctx context.Context, found ChangeSet, wanted, contested map[applyset.Member]bool) ChangeSet {
	staying := maps.Clone(wanted)
	maps.Copy(staying, contested)
	leave := func(c *Change, why string) bool {
		if why != "" && c.Object.GetDeletionTimestamp() == nil {
			notice.Warn(ctx, "%s was not pruned: %s.", c.Title(), why)
			staying[memberOf(c.Object)] = true
		}
		return why != ""
	}
	found = found.Where(func(c *Change) bool { return !leave(c, s.protection(c, contested)) })
	// A CRD is judged before the Namespaces, since what stays keeps the parent, and so the parent's namespace.
	found = found.Where(func(c *Change) bool { return isNamespaces(c.Resource) || !leave(c, holding(c, staying)) })
	found = found.Where(func(c *Change) bool { return !isNamespaces(c.Resource) || !leave(c, holding(c, staying)) })
	return found.Where(func(c *Change) bool {
		holdsParent := isNamespaces(c.Resource) && c.Object.GetName() == s.Namespace && (s.applier.State != Absent || len(staying) > 0)
		return !holdsParent || !leave(c, "it holds the set's parent")
	})
}

// protection says why an object must stay for its own sake, and is empty if it needn't.
func (s *setRun) protection(c *Change, contested map[applyset.Member]bool) string {
	release := fmt.Sprintf("remove its label %s to release it", applyset.PartOfLabel)
	switch tool := applyset.Claimant(c.Object); {
	case contested[memberOf(c.Object)]:
		return "another run of the set applied it at the same time; the next run decides"
	case c.Object.GetAnnotations()[pruneAnnotation] == "disabled":
		return "it is annotated " + pruneAnnotation + ": disabled"
	case tool != "" && !s.Marked(memberOf(c.Object)):
		return fmt.Sprintf("it now belongs to %s; %s", tool, release)
	case slices.Contains(guarded, c.Resource.GroupResource().String()) && !slices.Contains(s.allow, c.Resource.Kind):
		return fmt.Sprintf("what it holds would be lost. List %s in prune.allow to delete it, or %s", c.Resource.Kind, release)
	}
	return ""
}

// holding names a member that stays, and that a Namespace or a CRD would take with it.
func holding(c *Change, staying map[applyset.Member]bool) string {
	var holds func(applyset.Member) bool
	switch {
	case isNamespaces(c.Resource):
		holds = func(member applyset.Member) bool { return member.Namespace == c.Object.GetName() }
	case isCRDs(c.Resource):
		kind := definedKind(c.Object)
		holds = func(member applyset.Member) bool { return member.GroupKind == kind }
	default:
		return ""
	}
	first := ""
	for member := range staying {
		if title := member.Kind + " " + member.Name; holds(member) && (first == "" || title < first) {
			first = title
		}
	}
	if first == "" {
		return ""
	}
	return "it would take with it " + first + ", which stays"
}
