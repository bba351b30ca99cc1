package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Hooks lets the caller of a Batch take part in each object's write. An error from a hook fails that object.
// The hooks of different objects may run concurrently.
type Hooks interface {
	// AfterResolve is called once the item's kind and namespace are known. It may modify the item's Definition.
	AfterResolve(it *Item)
	// BeforeApply is called once, before any write of an item that the preview did not find unchanged.
	BeforeApply(ctx context.Context, it *Item) error
	// BeforeWrite is called before each attempt to create or update the item, and before the delete of a recreate.
	// The item's Live is the object that the request is based on. Preview does not call it.
	BeforeWrite(ctx context.Context, it *Item) error
	// AfterCreate is called when the item has been created or recreated, also in a dry run.
	// It returns the object if it has changed it further, and otherwise nil.
	AfterCreate(ctx context.Context, it *Item) (*unstructured.Unstructured, error)

	// EditLastApplied may modify the copy of a definition that goes into the last-applied annotation.
	EditLastApplied(definition *unstructured.Unstructured)
	// EditReplace may modify the body of a request that replaces the item.
	EditReplace(it *Item, body *unstructured.Unstructured)
}

// noHooks is the Hooks of a plain Applier.Run. Its methods do nothing.
type noHooks struct{}

func (noHooks) AfterResolve(*Item)                            {}
func (noHooks) BeforeApply(context.Context, *Item) error      { return nil }
func (noHooks) BeforeWrite(context.Context, *Item) error      { return nil }
func (noHooks) EditLastApplied(*unstructured.Unstructured)    {}
func (noHooks) EditReplace(*Item, *unstructured.Unstructured) {}

func (noHooks) AfterCreate(context.Context, *Item) (*unstructured.Unstructured, error) {
	return nil, nil
}

// afterCreate calls the AfterCreate hook if the item was created or recreated, and records what the hook changed.
func (a *Applier) afterCreate(ctx context.Context, it *Item) error {
	created := it.After != nil && (it.before == nil || it.deleted)
	if !created {
		return nil
	}
	updated, err := a.hooks.AfterCreate(ctx, it)
	if err != nil || updated == nil {
		return err
	}
	a.record(it, updated)
	return nil
}
