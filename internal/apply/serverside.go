package apply

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// neverCurrent is a resourceVersion that no object has.
const neverCurrent = "1"

// serverSideApply sends a server-side apply. It first takes over the fields of an earlier client-side apply that it could
// otherwise never remove (kubernetes/kubernetes#99003).
func (a *Applier) serverSideApply(ctx context.Context, it *Item, opts writeOptions) (*unstructured.Unstructured, error) {
	object := a.withLiveFields(it.Definition, it.Live)
	if it.Live == nil {
		object = withoutServerFields(object)
	}
	object.SetManagedFields(nil) // The server rejects them here, and an object that was read has them.
	definition := foldStringData(object.Object)
	if it.Live == nil && a.Atomic {
		return a.createByApply(ctx, it, definition, opts)
	}
	var move *takeover
	if it.Live != nil && a.Subresource == "" && a.State == Present {
		move = planTakeover(it.Live, definition, a.Manager)
	}
	if move == nil {
		return a.patch(ctx, it, types.ApplyPatchType, definition, opts)
	}

	predicted, err := a.predictTakeover(ctx, it, move)
	switch {
	case apierrors.IsInvalid(err) && move.supersedes:
		// The object is invalid without the fields that the definition lacks, so the definition is an addition after all.
		return a.patch(ctx, it, types.ApplyPatchType, definition, opts)
	case err != nil || opts.dryRun:
		return predicted, err
	}
	ownershipPatch, err := transferFields(it.Live, clientSideManagers, a.Manager, move.decide)
	if err != nil {
		return nil, err
	}
	afterTakeover := *it
	afterTakeover.Live, err = a.objects(it).Patch(ctx, it.Definition.GetName(), types.JSONPatchType, ownershipPatch, PatchOptions(false))
	if err != nil {
		return nil, err
	}
	it.takeovers = append(it.takeovers, Write{Resource: it.Resource, Before: it.Live, After: afterTakeover.Live})
	afterTakeover.Definition = it.Definition.DeepCopy()
	afterTakeover.Definition.SetResourceVersion("") // The dry run has checked it, and the write above has changed it.
	return a.patch(ctx, &afterTakeover, types.ApplyPatchType, definition, writeOptions{precondition: true})
}

// createByApply creates an object by a server-side apply that conflicts if someone else has created it first. A rollback would
// otherwise delete that object as its own. It sends a resourceVersion for that, which most kinds ignore in a create.
func (a *Applier) createByApply(
	ctx context.Context, it *Item, definition map[string]any, opts writeOptions,
) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{Object: definition}
	object.SetResourceVersion(neverCurrent)
	created, err := a.patch(ctx, it, types.ApplyPatchType, object.Object, opts)
	// The others, such as a Service in Kubernetes 1.21, have just confirmed with this error that the object does not exist.
	if err != nil && strings.Contains(err.Error(), "resourceVersion should not be set on objects to be created") {
		object.SetResourceVersion("")
		return a.patch(ctx, it, types.ApplyPatchType, object.Object, opts)
	}
	return created, err
}

// predictTakeover returns the object as the apply would leave it after the takeover, or the error that it would meet.
// A dry run cannot move ownership, so this takes two: of the apply, and of the removals.
func (a *Applier) predictTakeover(ctx context.Context, it *Item, move *takeover) (*unstructured.Unstructured, error) {
	trial := writeOptions{dryRun: true, precondition: true}
	applied, err := a.patch(ctx, it, types.ApplyPatchType, move.definition, trial)
	if move.supersedes && conflictsOnlyWith(err, clientSideManagers) {
		trial.force = true
		applied, err = a.patch(ctx, it, types.ApplyPatchType, move.definition, trial)
	}
	if err != nil {
		return nil, err
	}
	move.removeDropped(applied)
	applied.SetManagedFields(it.Live.GetManagedFields())
	data, err := mergePatch(it.Live.Object, applied.Object)
	if err != nil {
		return nil, err
	}
	var patch map[string]any
	if err := utiljson.Unmarshal(data, &patch); err != nil {
		return nil, err
	}
	return a.patch(ctx, it, types.MergePatchType, patch, trial)
}

// conflictsOnlyWith reports whether an apply failed for fields that these managers own, and for no others.
func conflictsOnlyWith(err error, managers []string) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !isOwnershipConflict(err) {
		return false
	}
	return !slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
		return !slices.ContainsFunc(managers, func(manager string) bool {
			return strings.HasPrefix(cause.Message, `conflict with "`+manager+`" using `)
		})
	})
}
