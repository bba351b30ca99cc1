package apply

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict"
)

// predictWrite shows the outcome of an item's dry run to the later objects and tasks of a --check run.
func (a *Applier) predictWrite(it *Item) {
	overlay := predict.Of(a.Client)
	if overlay == nil || it.Err != nil || !it.Changed || it.After == nil {
		return
	}
	if !it.Resolved || !it.IsReadable() && !it.IsNamespace() {
		return // Nothing can read it back.
	}
	resource := it.Resource.GroupResource()
	switch {
	case a.Subresource == Scale:
		overlay.Scaled(it.Resource, it.Definition.GetNamespace(), it.Definition.GetName(), nested.Number(it.After, "spec", "replicas"))
	case it.before != nil && !it.deleted && !a.blockedByDeletion(it):
		overlay.Updated(resource, it.Object)
	default:
		if a.blockedByDeletion(it) {
			overlay.Deleted(resource, it.Live)
		}
		overlay.Created(resource, it.Object)
	}
}

// predictDelete shows the outcome of a delete's dry run to the later objects and tasks of a --check run.
func predictDelete(client *cluster.Client, resource cluster.Resource, object *unstructured.Unstructured, options metav1.DeleteOptions) {
	if policy := options.PropagationPolicy; policy != nil && *policy == metav1.DeletePropagationOrphan {
		predict.Of(client).Orphaned(resource.GroupResource(), object)
	} else {
		predict.Of(client).Deleted(resource.GroupResource(), object)
	}
}

// predictAll shows a plan's changes to the later tasks of a --check run.
func (s ChangeSet) predictAll(client *cluster.Client) {
	for _, c := range s {
		if c.Action == DeleteAction {
			predict.Of(client).Deleted(c.Resource.GroupResource(), c.Object)
		} else {
			predict.Of(client).Updated(c.Resource.GroupResource(), &unstructured.Unstructured{Object: c.After})
		}
	}
}
