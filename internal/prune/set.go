// Package prune keeps track of the objects that a task has applied, and deletes those that a later run leaves out.
//
// A set is a Kubernetes ApplySet (KEP-3659) whose parent is a Secret. The parent also holds a record of the members,
// since controllers copy labels, and a lock, so that one run writes at a time. docs/pruning.md has the format.
//
// Two kinds of check protect data. A rule fails the whole run before any write, if its deletions may not be meant.
// A guard keeps a single dropped member, with a warning, and lets the run go on.
package prune

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// PartOfLabel holds the set's ID on each member.
const PartOfLabel = "applyset.kubernetes.io/part-of"

// Parent names a set by the Secret that records it.
type Parent struct{ Namespace, Name string }

// String returns "namespace/name".
func (p Parent) String() string { return p.Namespace + "/" + p.Name }

// ID returns the KEP's hash of the parent's name, namespace, kind and group.
func (p Parent) ID() string {
	hash := sha256.Sum256([]byte(p.Name + "." + p.Namespace + ".Secret."))
	return "applyset-" + base64.RawURLEncoding.EncodeToString(hash[:]) + "-v1"
}

// selector returns the label selector for the set's members.
func (p Parent) selector() string { return PartOfLabel + "=" + p.ID() }

// Set holds one task's settings for a set.
type Set struct {
	Parent
	// Remove deletes every member, and then the parent.
	Remove bool
	// Allow lists the kinds that hold data and may be pruned all the same.
	Allow []string
	// AllowEmpty permits a run that keeps none of the members.
	AllowEmpty bool
	// CheckSources, if set, fails if the task's sources look incomplete. It is only called when there is something to prune.
	CheckSources func() error
	Siblings     Siblings
	// LockTimeout is how long to wait for another run of the set.
	LockTimeout time.Duration
	// RollBack, if set, takes back the writes of an Apply that has failed. It returns the objects that keep some of them.
	RollBack func(ctx context.Context, lock *Lock) (left []Member)

	DryRun bool
	// Predict, if set, is told what a dry run would have made of the parent. Each version is nil if there is no parent then.
	Predict func(before, after *corev1.Secret)
	// Waits says that the task waits for its objects to be ready.
	Waits bool
	// Orphans says that a delete leaves the object's dependents behind.
	Orphans bool
}

// Siblings describes the other loop items and hosts of the same task. It is zero for a task that has none.
type Siblings struct {
	// Task identifies the task in this run of the playbook. A run that takes the lock records it with each member.
	Task string `json:"task"`
	// Parents holds the UIDs of the parents whose sets the siblings have run on so far.
	Parents []types.UID `json:"parents"`
	// Applied holds what the siblings have applied to this set, which the record lacks if they had nothing to write.
	Applied []Member `json:"applied"`
	// Ask makes a run that has something to prune return ErrAskSiblings, so that the caller can fill in Applied.
	Ask bool `json:"ask"`
	// AlwaysLock makes an unchanged run record Task too. It is for a caller that never sees the Outcome.
	AlwaysLock bool `json:"always_lock"`
}

// Outcome is what a run did.
type Outcome struct {
	// Pruned holds the objects that the run deleted, sorted by kind, namespace and name.
	Pruned []*unstructured.Unstructured
	// ParentChanged is set if the parent was created or deleted.
	ParentChanged bool
	// ParentUID tells this set from one of the same name in another cluster. It is empty if there is no parent.
	ParentUID types.UID
	// Applied holds the members that the task defines.
	Applied []Member
	// RecordErr is why the parent could not be brought up to date after a rollback.
	RecordErr error
}

// Desired is an object that the task defines.
type Desired struct {
	Member
	Definition *unstructured.Unstructured
	// Object is the object as last seen, or as a dry run predicts it. It is nil if there is none yet.
	Object *unstructured.Unstructured
	// Changes is set if the object needs a write, or has had one.
	Changes bool
	// Unresolved is set while the kind is not served. Member then has the namespace that a namespaced kind would get.
	Unresolved bool
}

// Applier writes a task's objects. Run calls its methods in this order.
type Applier interface {
	// Preview finds out which objects need a write, and makes none. It is called again if the plan may be out of date.
	Preview(ctx context.Context) ([]Desired, error)
	// CreateNamespace creates the parent's Namespace, if the task defines it and it does not exist.
	CreateNamespace(ctx context.Context) error
	// Apply writes the objects and waits for them. The lock is nil in a dry run, and if the preview found nothing to write.
	Apply(ctx context.Context, lock *Lock) ([]Desired, error)
}
