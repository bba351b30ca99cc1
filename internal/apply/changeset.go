package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

// Action is what a task did to an object. Its value is the `method` of a result.
type Action string

// The actions.
const (
	// NoAction is for an object that an earlier failure kept the task from reaching.
	NoAction Action = ""
	// SkipAction is for an object that called for no write: it is missing, or does not meet a condition.
	SkipAction     Action = "skip"
	CreateAction   Action = "create"
	UpdateAction   Action = "update"
	PatchAction    Action = "patch"
	ReplaceAction  Action = "replace"
	ApplyAction    Action = "apply"
	RecreateAction Action = "recreate"
	DeleteAction   Action = "delete"
)

// Change is what became of one object, or in a dry run or a plan, what would.
type Change struct {
	Resource cluster.Resource
	// Object is the object as last seen, or its definition if it has not been seen.
	Object  *unstructured.Unstructured
	Action  Action
	Changed bool
	// Filtered is set for an object that was not deleted because its labels do not match.
	Filtered bool
	// Before and After hold the part of the object that the action is about. Each is nil if the object did not exist then.
	Before, After map[string]any
	// Response is the server's last response about the object. For a delete, that is usually a Status.
	Response map[string]any
	// WaitDuration is nil if there was no wait.
	WaitDuration *time.Duration
	Err          error
}

// Effect returns what became of an object that changed, however it was written: it was created, updated, recreated or
// deleted.
func (c *Change) Effect() Action {
	switch {
	case c.After == nil:
		return DeleteAction
	case c.Before == nil:
		return CreateAction
	case c.Action == RecreateAction:
		return RecreateAction
	}
	return UpdateAction
}

// Title names the object in messages.
func (c *Change) Title() string { return Title(c.Object) }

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

// ChangeSet is a task's changes, in order.
type ChangeSet []*Change

// Each calls act for each item in order, and collects the changes. It stops after a failure unless continueOnError is set,
// and when the context ends.
func Each[T any](ctx context.Context, items []T, continueOnError bool, act func(T) *Change) (changes ChangeSet) {
	for _, item := range items {
		change := act(item)
		changes = append(changes, change)
		if change.Err != nil && !continueOnError || ctx.Err() != nil {
			break
		}
	}
	return changes
}

// Where returns the changes for which keep returns true, in a new slice.
func (s ChangeSet) Where(keep func(*Change) bool) ChangeSet {
	return slices.DeleteFunc(slices.Clone(s), func(c *Change) bool { return !keep(c) })
}

// Changed returns the changes that altered something.
func (s ChangeSet) Changed() ChangeSet { return s.Where(func(c *Change) bool { return c.Changed }) }

// Failed returns the changes that have an error.
func (s ChangeSet) Failed() ChangeSet { return s.Where(func(c *Change) bool { return c.Err != nil }) }

// Objects returns each change's object.
func (s ChangeSet) Objects() []map[string]any {
	objects := make([]map[string]any, len(s))
	for i, c := range s {
		objects[i] = c.Object.Object
	}
	return objects
}

// Await waits for the objects with one of a ready.Waiter's methods, and records in each change how that ended.
func (s ChangeSet) Await(ctx context.Context, wait func(context.Context, []ready.Target) []ready.Outcome) {
	targets := make([]ready.Target, len(s))
	for i, c := range s {
		targets[i] = ready.Target{Resource: c.Resource, Namespace: c.Object.GetNamespace(), Name: c.Object.GetName()}
		if c.Action != SkipAction {
			targets[i].Known = c.Object
		}
	}
	for i, outcome := range wait(ctx, targets) {
		s[i].WaitDuration = &outcome.Duration
		s[i].Err = outcome.Err
		if outcome.Object != nil && s[i].Action != DeleteAction {
			s[i].Object = outcome.Object
			s[i].Response = outcome.Object.Object
		}
	}
}

// Err returns the first failure, with the names of the other objects that failed and of those that were written. If nothing
// failed, it returns the context's error.
func (s ChangeSet) Err(ctx context.Context, dryRun bool) error {
	failed := s.Failed()
	if len(failed) == 0 {
		return ctx.Err()
	}
	written := s.Where(func(c *Change) bool { return c.Changed && c.Err == nil && !dryRun })
	return fmt.Errorf("%w%s%s", failed[0].Err, failed[1:].Listed("Also failed"), written.Listed("Already written"))
}

// Listed returns the objects' titles under a heading, as text to append to a message. It is empty for an empty set.
func (s ChangeSet) Listed(heading string) string {
	titles := make([]string, len(s))
	for i, c := range s {
		titles[i] = c.Title()
	}
	return notice.FormatList(heading, titles)
}

// StatusChange returns the Change for an update of an object's status.
func StatusChange(resource cluster.Resource, before, after *unstructured.Unstructured) *Change {
	return &Change{
		Resource: resource, Object: after, Action: UpdateAction, Changed: true,
		Before: map[string]any{"status": before.Object["status"]}, After: map[string]any{"status": after.Object["status"]},
	}
}
