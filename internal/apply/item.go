package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Item is the working state of one object in a Batch. Other packages only read it, unless Hooks says otherwise.
type Item struct {
	Change
	// Definition is a copy of the task's definition. Its kind and namespace are normalised when it is resolved.
	Definition *unstructured.Unstructured
	// Resolved is set once discovery has found the kind. Change.Resource is valid from then on.
	Resolved bool
	// Live is the object as last read. It is nil if none was found, or if it has not been read.
	Live *unstructured.Unstructured
	// Unchanged is set by a preview that found nothing to write.
	Unchanged bool

	// liveIsCurrent is set while a write may be based on Live. Clearing it forces another read.
	liveIsCurrent bool
	// unreadable is why a read that found no object does not prove that there is none.
	unreadable error
	// discoveryErr is why discovery could not say whether the kind exists.
	discoveryErr error
	// before is the whole object as it was before this task's write, or nil if there was none.
	before *unstructured.Unstructured
	// prerequisites holds the object's Namespace and the CRD of its kind, if the same task defines them.
	prerequisites []*Item
	// generatedName is the name that was chosen for an object with generateName.
	generatedName string
	// deleted is set once the live object has been deleted for a recreate.
	deleted bool

	// previewed is the object as the latest preview read it, before any write of the task.
	previewed *unstructured.Unstructured
	// written is the whole object as this task's write left it, or nil if the write changed nothing.
	written *unstructured.Unstructured
	// takeovers holds the requests that moved the ownership of fields ahead of a server-side apply.
	takeovers []Write
	// unanswered is set if the item failed with a request that the server may have carried out.
	unanswered bool
	// underOldCRD is the object as the preview read it, if the task has changed the CRD of its kind since.
	underOldCRD *unstructured.Unstructured
}

// IsNamespace reports whether the object is a Namespace, or OpenShift's Project or ProjectRequest.
func (it *Item) IsNamespace() bool {
	return it.Definition.GroupVersionKind().GroupKind() == schema.GroupKind{Kind: "Namespace"} || isProject(it.Definition)
}

// isCRD reports whether the object is a CustomResourceDefinition.
func (it *Item) isCRD() bool {
	return it.Definition.GroupVersionKind().GroupKind() == schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
}

// IsReadable reports whether the object's kind supports GET. A SubjectAccessReview, for example, does not.
func (it *Item) IsReadable() bool { return slices.Contains(it.Resource.Verbs, "get") }

// LacksNamespace reports whether the object's kind is namespaced and nothing has given it a namespace.
func (it *Item) LacksNamespace() bool {
	return it.Resource.Namespaced && it.Definition.GetNamespace() == ""
}

// discardPreview makes the next step read the object again, and find out again whether it needs a write.
func (it *Item) discardPreview() {
	it.liveIsCurrent = false
	it.Unchanged = false
}
