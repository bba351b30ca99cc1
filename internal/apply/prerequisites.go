package apply

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/backoff"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/transport"
)

// settleTimeout is how long a task waits for the cluster to catch up with an earlier write. Playbooks were written for tasks
// that take about this long to start, and rely on that pause without knowing it.
const settleTimeout = 2 * time.Second

// prerequisitesFirst returns the items in their order, except that a Namespace or a CRD moves ahead of the first object that
// needs it. It also sets each item's prerequisites.
func prerequisitesFirst(items []*Item) []*Item {
	namespaces := map[string]*Item{}
	definitions := map[schema.GroupKind]*Item{}
	for _, it := range slices.Backward(items) {
		if it.IsNamespace() {
			namespaces[it.Definition.GetName()] = it
		} else if it.isCRD() {
			definitions[lowerKind(DefinedKind(it.Definition))] = it
		}
	}
	ordered := make([]*Item, 0, len(items))
	placed := map[*Item]bool{}
	for _, it := range items {
		if namespace := it.Definition.GetNamespace(); namespace != "" && namespaces[namespace] != nil {
			it.prerequisites = append(it.prerequisites, namespaces[namespace])
		}
		if definition := definitions[lowerKind(it.Definition.GroupVersionKind().GroupKind())]; definition != nil {
			it.prerequisites = append(it.prerequisites, definition)
		}
		for _, next := range append(slices.Clone(it.prerequisites), it) {
			if !placed[next] {
				ordered = append(ordered, next)
				placed[next] = true
			}
		}
	}
	return ordered
}

// DefinedKind returns the kind that a CustomResourceDefinition defines.
func DefinedKind(crd *unstructured.Unstructured) schema.GroupKind {
	return schema.GroupKind{Group: nested.Text(crd.Object, "spec", "group"), Kind: nested.Text(crd.Object, "spec", "names", "kind")}
}

// lowerKind returns the kind in lower case, since a definition may spell it in any case.
func lowerKind(kind schema.GroupKind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Group, Kind: strings.ToLower(kind.Kind)}
}

// needsChangedCRD reports whether this task has just written the CRD of the object's kind.
func (it *Item) needsChangedCRD() bool {
	return slices.ContainsFunc(it.prerequisites, func(need *Item) bool { return need.isCRD() && need.Changed })
}

// needsUpdatedCRD reports whether this task has just changed the CRD of the object's kind, which existed before.
func (it *Item) needsUpdatedCRD() bool {
	return slices.ContainsFunc(it.prerequisites, func(need *Item) bool { return need.isCRD() && need.Changed && need.before != nil })
}

// needsNewNamespace reports whether this task has just created the object's namespace.
func (it *Item) needsNewNamespace() bool {
	return slices.ContainsFunc(it.prerequisites, func(need *Item) bool { return need.IsNamespace() && need.Changed && need.before == nil })
}

// awaitCRDs gives new CRDs a moment to be served, so that the next task finds their kinds.
func (a *Applier) awaitCRDs(ctx context.Context, items []*Item) {
	written := slices.DeleteFunc(slices.Clone(items), func(it *Item) bool {
		return a.DryRun || !it.Changed || it.After == nil || !it.isCRD()
	})
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	parallel.Each(len(written), concurrency, func(i int) {
		kind := DefinedKind(written[i].Object)
		for _, version := range nested.Maps(written[i].Object.Object, "spec", "versions") {
			if version["served"] != true {
				continue
			}
			name, _ := version["name"].(string)
			resource, err := a.Client.AwaitKind(ctx, kind.Group+"/"+name, kind.Kind)
			// The task that needs the kind reports its absence.
			if err == nil && written[i].before != nil {
				a.awaitEndpoint(ctx, resource)
			}
		}
	})
}

// awaitEndpoint gives the server a moment to serve a version that a CRD has just gained. Discovery may list that version while its
// paths still give a 404, which would pass for a missing object.
func (a *Applier) awaitEndpoint(ctx context.Context, resource cluster.Resource) {
	const name = "kubeplay-probe"
	namespace := ""
	if resource.Namespaced {
		namespace = metav1.NamespaceDefault
	}
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	delays := backoff.Exponential(10*time.Millisecond, 250*time.Millisecond)
	// The request that needs the version reports any failure.
	_ = delays.Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		_, err := a.Client.Objects(resource, namespace).Get(ctx, name, metav1.GetOptions{})
		return !apierrors.IsNotFound(err) || transport.IsObjectNotFound(err, name), nil
	})
}
