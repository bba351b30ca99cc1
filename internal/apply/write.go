package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply/quirks"
)

// sender sends one create or update, and returns the object that results.
type sender func(context.Context, *Item, writeOptions) (*unstructured.Unstructured, error)

// senderFor chooses the request for the object as last read, and returns it with its verb for messages.
func (a *Applier) senderFor(it *Item) (send sender, verb string) {
	if it.Live == nil {
		return a.create, a.createVerb()
	}
	return a.update, a.updateVerb()
}

// strategyFor returns the task's strategy, or client-side apply for a kind that does not support server-side apply.
func (a *Applier) strategyFor(it *Item) Strategy {
	kind := quirks.Of(it.Definition)
	if a.Strategy == ServerSide && a.Subresource == "" && (kind.Proxy || kind.Embedded) {
		return ClientSide
	}
	return a.Strategy
}

// create is the sender for an object that does not exist.
func (a *Applier) create(ctx context.Context, it *Item, opts writeOptions) (*unstructured.Unstructured, error) {
	if err := a.checkOwners(ctx, it.Definition); err != nil {
		return nil, err
	}
	if opts.dryRun && !supportsDryRun(it.Resource) {
		return withoutServerFields(it.Definition), nil
	}
	// An apply would also update an object that someone created after our read, which the state Created forbids.
	if a.strategyFor(it) == ServerSide && a.State != Created && it.Definition.GetName() != "" {
		return a.serverSideApply(ctx, it, opts)
	}
	return a.post(ctx, it, it.Definition, opts)
}

// post creates the object, and fails if it exists.
func (a *Applier) post(
	ctx context.Context, it *Item, object *unstructured.Unstructured, opts writeOptions,
) (_ *unstructured.Unstructured, err error) {
	object = withoutServerFields(object)
	if opts.dryRun && !supportsDryRun(it.Resource) {
		return object, nil
	}
	if a.strategyFor(it) == ClientSide && object.GetName() != "" {
		object, err = a.withLastApplied(object, nil)
		if err != nil {
			return nil, err
		}
	}
	object = quirks.Of(object).ForCreate(object)
	options := metav1.CreateOptions{
		DryRun: DryRunOption(opts.dryRun), FieldManager: cmp.Or(a.Manager, FieldManager), FieldValidation: a.fieldValidation(),
	}
	if object.GetName() == "" && object.GetGenerateName() != "" && !opts.dryRun && it.IsReadable() {
		object = it.withGeneratedName(object)
	}
	return a.objects(it).Create(ctx, object, options)
}

// update is the sender for an object that exists.
func (a *Applier) update(ctx context.Context, it *Item, opts writeOptions) (*unstructured.Unstructured, error) {
	restored, err := a.matchesExport(ctx, it)
	switch {
	case err != nil:
		return nil, err
	case restored:
		return it.Live, nil
	case !it.IsReadable():
		return a.confirmUnchanged(it)
	case opts.dryRun && !supportsDryRun(it.Resource):
		return a.predictUpdate(it)
	}
	if a.Subresource != "" && a.Strategy != JSONPatch {
		return a.updateSubresource(ctx, it, opts)
	}
	return a.updateByStrategy(ctx, it, opts)
}

// confirmUnchanged stands in for the update of a kind that can only be created and deleted, such as an ImageSignature. It
// fails if the live object differs from the definition.
func (a *Applier) confirmUnchanged(it *Item) (*unstructured.Unstructured, error) {
	after, err := a.predictUpdate(it)
	if err == nil && a.differs(it, it.Live, after) {
		err = errors.New("it differs from the definition, and its kind cannot be updated. Delete it first")
	}
	return it.Live, err
}

// checkKeepsFields returns the error in a.KeepFields if a dry run shows that the update would remove or reset a field.
func (a *Applier) checkKeepsFields(ctx context.Context, it *Item) error {
	if a.KeepFields == nil || it.Live == nil {
		return nil
	}
	after, err := a.update(ctx, it, writeOptions{dryRun: true, precondition: true})
	if apierrors.IsInvalid(err) { // A field that the object needs would go.
		return a.KeepFields
	}
	if err != nil {
		return err
	}
	before := it.Live.DeepCopy()
	unstructured.RemoveNestedField(before.Object, "metadata", "annotations", a.appliedKey())
	if len(before.GetAnnotations()) == 0 {
		before.SetAnnotations(nil)
	}
	if !equality.Semantic.DeepDerivative(Content(before), Content(after)) {
		return a.KeepFields
	}
	return nil
}

// updateByStrategy sends the update that the task's strategy calls for.
func (a *Applier) updateByStrategy(ctx context.Context, it *Item, opts writeOptions) (*unstructured.Unstructured, error) {
	switch a.strategyFor(it) {
	case Replace:
		return a.replace(ctx, it, opts)
	case ClientSide:
		return a.clientSideApply(ctx, it, opts)
	case ServerSide:
		return a.serverSideApply(ctx, it, opts)
	case JSONPatch:
		return a.patchByOperations(ctx, it, opts)
	case Merge:
	}
	return a.merge(ctx, it, opts)
}

// createVerb returns the verb for the message of a failed create.
func (a *Applier) createVerb() string {
	if a.Strategy == Merge || a.Strategy == Replace {
		return "create"
	}
	return a.updateVerb()
}

// updateVerb returns the verb for the message of a failed update.
func (a *Applier) updateVerb() string {
	switch a.Strategy {
	case Replace:
		return "replace"
	case ClientSide, ServerSide:
		return "apply"
	case JSONPatch:
		return "patch existing"
	default:
		return "patch"
	}
}

// patch sends a patch of any type but JSON patch. It modifies its argument, to add the kind's quirks and the precondition. A
// resourceVersion in the definition takes priority over the one that was read.
func (a *Applier) patch(
	ctx context.Context, it *Item, patchType types.PatchType, patch map[string]any, opts writeOptions,
) (*unstructured.Unstructured, error) {
	quirks.Of(it.Definition).CompletePatch(patch, it.Definition, it.Live)
	body := &unstructured.Unstructured{Object: patch}
	if version := it.Definition.GetResourceVersion(); version != "" && it.Live != nil {
		body.SetResourceVersion(version)
	} else if opts.precondition && it.Live != nil {
		body.SetResourceVersion(it.Live.GetResourceVersion())
	}
	data, err := json.Marshal(body.Object)
	if err != nil {
		return nil, err
	}
	if opts.skipNoOp && a.isNoOp(it, patchType, data) {
		return it.Live, nil
	}
	options := metav1.PatchOptions{DryRun: DryRunOption(opts.dryRun), FieldManager: FieldManager, FieldValidation: a.fieldValidation()}
	if patchType == types.ApplyPatchType {
		options.FieldManager = a.Manager
		options.Force = new(a.ForceConflicts || opts.force)
	}
	return a.objects(it).Patch(ctx, it.Definition.GetName(), patchType, data, options, a.Subresource.path()...)
}

// controllerAnnotations are annotations that controllers maintain, and put back at once if a replace drops them.
var controllerAnnotations = []string{"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"}

// replace sends the definition as a PUT. It keeps the live values that the server or a controller would only set again.
func (a *Applier) replace(ctx context.Context, it *Item, opts writeOptions) (*unstructured.Unstructured, error) {
	object := a.withLiveFields(it.Definition, it.Live)
	if object.GetResourceVersion() == "" {
		object.SetResourceVersion(it.Live.GetResourceVersion())
	}
	for _, key := range controllerAnnotations {
		if value, kept := it.Live.GetAnnotations()[key]; kept {
			setMetadata(object, "annotations", key, value)
		}
	}
	quirks.Of(object).CompleteReplace(object, it.Live)
	if a.Recreate {
		keepJobSelector(object, it.Live)
	}
	a.hooks.EditReplace(it, object)
	return a.objects(it).Update(ctx, object, metav1.UpdateOptions{
		DryRun: DryRunOption(opts.dryRun), FieldManager: FieldManager, FieldValidation: a.fieldValidation(),
	}, a.Subresource.path()...)
}

// SetLabel sets one label. Unlike SetLabels it keeps the others as they are, even those that the server will reject.
func SetLabel(object *unstructured.Unstructured, key, value string) {
	setMetadata(object, "labels", key, value)
}

// setMetadata sets one label or annotation. It leaves the others as they are, even those that the server will reject.
func setMetadata(object *unstructured.Unstructured, field, key, value string) {
	if existing, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", field); existing == nil {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	_ = unstructured.SetNestedField(object.Object, value, "metadata", field, key) // The server reports a malformed field.
}

// fieldValidation returns the value of a request's fieldValidation option.
func (a *Applier) fieldValidation() string {
	if a.Strict {
		return metav1.FieldValidationStrict
	}
	return ""
}

// DryRunOption returns the value of a request's dryRun option.
func DryRunOption(dryRun bool) []string {
	if dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// withLiveFields returns a copy of the definition, with the fields that KeepLive copies from the live object.
func (a *Applier) withLiveFields(desired, live *unstructured.Unstructured) *unstructured.Unstructured {
	desired = desired.DeepCopy()
	if a.KeepLive == nil || live == nil {
		return desired
	}
	previous, _ := lastApplied(live, lastAppliedKey)
	a.KeepLive(desired, live, func(path ...string) bool {
		_, given, _ := unstructured.NestedFieldNoCopy(desired.Object, path...)
		_, wasGiven, _ := unstructured.NestedFieldNoCopy(previous, path...)
		removed := a.Strategy == Replace || a.Strategy == ClientSide && wasGiven
		return !given && !removed
	})
	return desired
}

// PatchOptions returns the options for a patch under kubeplay's own field manager.
func PatchOptions(dryRun bool) metav1.PatchOptions {
	return metav1.PatchOptions{FieldManager: FieldManager, DryRun: DryRunOption(dryRun)}
}
