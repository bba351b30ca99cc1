// Package apply brings objects to a wanted state, and says exactly what that changed.
package apply

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

// FieldManager owns the fields that kubeplay writes, unless the task names another.
const FieldManager = "kubeplay"

// overlap bounds the objects that one task works on at a time.
const overlap = 32

// State is what should become of an object.
type State string

// The states.
const (
	Present State = "present"
	Patched State = "patched" // updated if it exists, never created
	Created State = "created" // created if it is absent, never updated
	Absent  State = "absent"
)

// Strategy is how an object that exists is brought up to date.
type Strategy int

// The strategies.
const (
	Merge      Strategy = iota // patch with the definition
	Replace                    // put the definition in its place
	ClientSide                 // merge three ways, through the last-applied annotation
	ServerSide                 // let the server merge, by field ownership
	JSONPatch                  // carry out Operations; the object must exist
)

// Applier holds one task's settings.
type Applier struct {
	Client   *cluster.Client
	State    State
	Strategy Strategy
	// PatchTypes are tried in order for Merge. By default: strategic merge, then JSON merge.
	PatchTypes []types.PatchType
	// ExactFields, for Merge, are top-level mappings that lose the keys which the definition lacks.
	ExactFields []string
	// KeepKeys, if set, is the failure of a write that would remove a key of ExactFields.
	KeepKeys error
	// Operations are for JSONPatch.
	Operations []map[string]any
	// Manager and ForceConflicts are for ServerSide.
	Manager        string
	ForceConflicts bool
	Delete         metav1.DeleteOptions
	// Subresource, if set, is all that is written, and the object must exist. It does not go with ClientSide.
	Subresource Subresource
	// Recreate deletes and creates an object whose immutable fields must change. The old one gets RecreateTimeout to go.
	Recreate        bool
	RecreateTimeout time.Duration
	// Waiter is nil if the task does not wait.
	Waiter *ready.Waiter

	DryRun          bool
	Strict          bool // refuse fields that the server does not know
	ContinueOnError bool
	Parallel        bool
	// OpenShift requests projects, and leaves images to the triggers that own them.
	OpenShift bool

	unsupported sync.Map // the patch types that a resource has refused
}

// Outcome is what became of one object.
type Outcome struct {
	// Wanted is the definition, with its kind and namespace resolved.
	Wanted *unstructured.Unstructured
	// Attempted is false if an earlier failure stopped the task first.
	Attempted bool
	// Method is create, update, replace, apply, recreate or delete; empty if none was called for.
	Method  string
	Changed bool
	// Before and After are the object around the write; nil where it did not exist.
	Before, After *unstructured.Unstructured
	// Answer is the server's last word on the object: for a delete, usually a Status.
	Answer map[string]any
	// Waited is nil if there was no wait.
	Waited *time.Duration
	Err    error

	scale *unstructured.Unstructured
}

// Written is what to compare with Before: After, unless a wait has put a workload there in the place of its Scale.
func (o *Outcome) Written() *unstructured.Unstructured { return cmp.Or(o.scale, o.After) }

// Title names the object in messages.
func (o *Outcome) Title() string {
	if o.After != nil && o.After.GetKind() != "Scale" {
		return Title(o.After)
	}
	return Title(o.Wanted)
}

// Title names an object in messages, as "Kind namespace/name".
func Title(object *unstructured.Unstructured) string {
	name := object.GetName()
	if name == "" {
		name = object.GetGenerateName()
	}
	switch {
	case name == "":
		return object.GetKind()
	case object.GetNamespace() == "":
		return object.GetKind() + " " + name
	}
	return object.GetKind() + " " + object.GetNamespace() + "/" + name
}

// item is an object on its way through a task.
type item struct {
	Outcome

	resource cluster.Resource
	resolved bool
	// unreachable is why discovery could not say whether the kind exists.
	unreachable error
	// needs holds the Namespace and the CRD that the same task brings for it.
	needs []*item
	// live is the object as last read, if read is true.
	live *unstructured.Unstructured
	read bool
	// unchanged is set by a preview that found nothing to do.
	unchanged bool
	// generated is the name that was drawn for an object with generateName.
	generated string
	// deleted is set once the live object has been deleted to make way for a new one.
	deleted bool
}

// Run handles the objects, and returns their outcomes in the same order.
func (a *Applier) Run(ctx context.Context, objects []*unstructured.Unstructured) []Outcome {
	items := make([]*item, len(objects))
	for i, object := range objects {
		items[i] = &item{Outcome: Outcome{Wanted: object.DeepCopy()}}
	}
	a.resolveAll(ctx, items)
	ordered := slices.Clone(items)
	if a.State != Absent {
		ordered = prerequisitesFirst(items)
	}
	if a.Parallel {
		a.runInStages(ctx, ordered)
	} else {
		a.runInOrder(ctx, ordered)
	}
	a.settleDefinitions(ctx, items)

	outcomes := make([]Outcome, len(items))
	for i, it := range items {
		outcomes[i] = it.Outcome
	}
	return outcomes
}

// creates reports whether an object that is absent gets created.
func (a *Applier) creates() bool {
	return (a.State == Present || a.State == Created) && a.Subresource == ""
}

func (a *Applier) stopsAt(it *item) bool { return it.Err != nil && !a.ContinueOnError }
