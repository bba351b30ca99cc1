// Package apply creates, updates and deletes objects, and reports exactly what that changed.
//
// An Applier holds one task's settings, and its Run returns a ChangeSet. Batch and Hooks let a caller take part in a run.
package apply

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

// FieldManager owns the fields that kubeplay writes, unless the task names another.
const FieldManager = "kubeplay"

// concurrency bounds the objects that one task works on at a time.
const concurrency = 32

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
	Replace                    // replace the object with the definition
	ClientSide                 // client-side apply: a three-way merge with the last-applied annotation
	ServerSide                 // server-side apply
	JSONPatch                  // send Operations as a JSON patch; the object must exist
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
	// KeepKeys, if set, is the error to return in place of a write that would remove a key of ExactFields.
	KeepKeys error
	// KeepFields, if set, is the error to return in place of an update that would remove or reset any field.
	KeepFields error
	// RequireResourceVersion keeps the resourceVersion precondition on every write, however many conflicts it meets.
	RequireResourceVersion bool
	// Operations are for JSONPatch.
	Operations []map[string]any
	// Manager and ForceConflicts are for ServerSide.
	Manager        string
	ForceConflicts bool
	// Delete holds the options for each delete, including that of a recreate.
	Delete metav1.DeleteOptions
	// DeleteIf, if set, limits a delete to the objects whose live labels it matches.
	DeleteIf labels.Selector
	// Subresource, if set, is all that is written, and the object must exist. It cannot be combined with ClientSide.
	Subresource Subresource
	// Recreate deletes and creates an object whose immutable fields must change. The old one gets RecreateTimeout to go.
	Recreate        bool
	RecreateTimeout time.Duration
	// AlwaysAwaitTermination waits for an object that is being deleted, and creates it again, even if its definition
	// sets finalizers. By default such a definition is written to the terminating object.
	AlwaysAwaitTermination bool
	// Atomic makes each write one that a Restore can take back: it is based on a known version of the object, so that it
	// holds nobody else's changes. The caller does the rollback.
	Atomic bool
	// Waiter is nil if the task does not wait.
	Waiter *ready.Waiter
	// KindTimeout, if set, is how long the task waits in all for kinds that someone else is installing.
	KindTimeout *time.Duration

	DryRun bool
	// Strict makes the server reject fields that it does not know.
	Strict          bool
	ContinueOnError bool
	// Parallel writes the objects concurrently, in stages by kind. By default they are written one at a time, in order.
	Parallel bool

	// Provision, if set, is offered each object that the task may create, and can handle it in its own way.
	// It returns the object before and after, or a nil after to leave the object to the Applier.
	Provision func(
		ctx context.Context, resource cluster.Resource, desired *unstructured.Unstructured,
	) (before, after *unstructured.Unstructured, err error)
	// KeepLive, if set, copies the fields that a controller owns from the live object into a copy of the definition.
	// untouched reports whether the write leaves a field of the live object as it is.
	KeepLive func(desired, live *unstructured.Unstructured, untouched func(path ...string) bool)

	// unsupported holds each pair of resource and patch type that the server has rejected with a 415.
	unsupported sync.Map
	// definitions are the task's objects, as given.
	definitions []*unstructured.Unstructured
	// kindDeadline returns when the wait for kinds ends. Its first call starts KindTimeout.
	kindDeadline func() time.Time
	// hooks are those of the current batch.
	hooks Hooks
}

// Run brings the objects to the Applier's state, and returns their changes in the same order.
func (a *Applier) Run(ctx context.Context, objects []*unstructured.Unstructured) ChangeSet {
	return a.RunBatch(ctx, objects).Changes()
}

// RunBatch is Run for a caller that needs the batch's items afterwards.
func (a *Applier) RunBatch(ctx context.Context, objects []*unstructured.Unstructured) *Batch {
	batch := a.NewBatch(objects, noHooks{})
	// The preview is concurrent, so it saves time where the writes are sequential.
	// A rollback needs it to see each object before the task changes its CRD.
	if (!a.Parallel || a.Atomic) && len(objects) > 1 {
		batch.Preview(ctx)
	}
	batch.Run(ctx)
	return batch
}

// creates reports whether an object that is absent gets created.
func (a *Applier) creates() bool {
	return (a.State == Present || a.State == Created) && a.Subresource == ""
}

// stopsAt reports whether the task must stop because this item has failed.
func (a *Applier) stopsAt(it *Item) bool { return it.Err != nil && !a.ContinueOnError }
