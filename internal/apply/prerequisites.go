package apply

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/prune"
)

// settleLimit is how long a task lingers for the cluster to catch up with an earlier write.
// Playbooks were written for tasks that start about this slowly, and lean on the pause without knowing it.
const settleLimit = 2 * time.Second

// prerequisitesFirst keeps the order, except that a Namespace or CRD moves ahead of the first object that needs it.
func prerequisitesFirst(items []*item) []*item {
	namespaces := map[string]*item{}
	definitions := map[schema.GroupKind]*item{}
	for _, it := range slices.Backward(items) {
		if it.isNamespace() {
			namespaces[it.Wanted.GetName()] = it
		} else if it.isCRD() {
			definitions[lowered(prune.DefinedKind(it.Wanted))] = it
		}
	}
	ordered := make([]*item, 0, len(items))
	placed := map[*item]bool{}
	for _, it := range items {
		if namespace := it.Wanted.GetNamespace(); namespace != "" && namespaces[namespace] != nil {
			it.needs = append(it.needs, namespaces[namespace])
		}
		if definition := definitions[lowered(it.Wanted.GroupVersionKind().GroupKind())]; definition != nil {
			it.needs = append(it.needs, definition)
		}
		for _, next := range append(slices.Clone(it.needs), it) {
			if !placed[next] {
				ordered = append(ordered, next)
				placed[next] = true
			}
		}
	}
	return ordered
}

func (it *item) isNamespace() bool {
	return it.Wanted.GroupVersionKind().GroupKind() == schema.GroupKind{Kind: "Namespace"} || isProject(it.Wanted)
}

func (it *item) isCRD() bool {
	return it.Wanted.GroupVersionKind().GroupKind() == schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
}

func lowered(kind schema.GroupKind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Group, Kind: strings.ToLower(kind.Kind)}
}

// awaitsCRD reports whether this task has just written the CRD of the object's kind.
func (it *item) awaitsCRD() bool {
	return slices.ContainsFunc(it.needs, func(need *item) bool { return need.isCRD() && need.Changed })
}

// awaitsNamespace reports whether this task has just created the object's namespace.
func (it *item) awaitsNamespace() bool {
	return slices.ContainsFunc(it.needs, func(need *item) bool { return need.isNamespace() && need.Changed && need.before == nil })
}

// awaitCRDs gives new CRDs a moment to be served, so that the next task finds their kinds.
func (a *Applier) awaitCRDs(ctx context.Context, items []*item) {
	written := slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		return a.DryRun || !it.Changed || it.After == nil || !it.isCRD()
	})
	ctx, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	parallel.Each(len(written), concurrency, func(i int) {
		kind := prune.DefinedKind(written[i].Object)
		for _, version := range nested.Maps(written[i].Object.Object, "spec", "versions") {
			if name, _ := version["name"].(string); version["served"] == true {
				_, _ = a.Client.AwaitKind(ctx, kind.Group+"/"+name, kind.Kind) // The task that needs the kind reports its absence.
			}
		}
	})
}
