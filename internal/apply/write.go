package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply/quirks"
)

type sender func(context.Context, *Item, write) (*unstructured.Unstructured, error)

// writeFor chooses the request for the object as last read, and its verb in messages.
func (a *Applier) writeFor(it *Item) (send sender, verb string) {
	if it.Live == nil {
		return a.create, a.createVerb()
	}
	return a.update, a.updateVerb()
}

// strategyFor returns the task's strategy, or client-side apply for a kind that takes no server-side apply.
func (a *Applier) strategyFor(it *Item) Strategy {
	kind := quirks.Of(it.Definition)
	if a.Strategy == ServerSide && a.Subresource == "" && (kind.Proxy || kind.Embedded) {
		return ClientSide
	}
	return a.Strategy
}

func (a *Applier) create(ctx context.Context, it *Item, how write) (*unstructured.Unstructured, error) {
	if err := a.checkOwners(ctx, it.Definition); err != nil {
		return nil, err
	}
	if how.dryRun && !heedsDryRun(it.Resource) {
		return asNew(it.Definition), nil
	}
	// An apply would also update an object that someone made after our read.
	if a.strategyFor(it) == ServerSide && a.State != Created && it.Definition.GetName() != "" {
		return a.applyOnServer(ctx, it, how)
	}
	return a.post(ctx, it, it.Definition, how)
}

// post creates the object, and fails if it exists.
func (a *Applier) post(ctx context.Context, it *Item, object *unstructured.Unstructured, how write) (_ *unstructured.Unstructured, err error) {
	object = asNew(object)
	if how.dryRun && !heedsDryRun(it.Resource) {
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
		DryRun: DryRunOption(how.dryRun), FieldManager: cmp.Or(a.Manager, FieldManager), FieldValidation: a.fieldValidation(),
	}
	if object.GetName() == "" && object.GetGenerateName() != "" && !how.dryRun && slices.Contains(it.Resource.Verbs, "get") {
		object = it.withGeneratedName(object)
	}
	return a.objects(it).Create(ctx, object, options)
}

func (a *Applier) update(ctx context.Context, it *Item, how write) (*unstructured.Unstructured, error) {
	restored, err := a.isRestored(ctx, it)
	switch {
	case err != nil:
		return nil, err
	case restored:
		return it.Live, nil
	case !it.IsReadable():
		return a.confirmUnchanged(it)
	case how.dryRun && !heedsDryRun(it.Resource):
		return a.predictUpdate(it)
	}
	if a.Subresource != "" && a.Strategy != JSONPatch {
		return a.updateSubresource(ctx, it, how)
	}
	return a.updateByStrategy(ctx, it, how)
}

// confirmUnchanged is the update of a kind that can only be created and deleted, such as an ImageSignature.
func (a *Applier) confirmUnchanged(it *Item) (*unstructured.Unstructured, error) {
	after, err := a.predictUpdate(it)
	if err == nil && a.differs(it, it.Live, after) {
		err = errors.New("it differs from the definition, and its kind cannot be updated. Delete it first")
	}
	return it.Live, err
}

// checkKeepsFields returns KeepFields if a dry run shows that the update would remove or reset a field.
func (a *Applier) checkKeepsFields(ctx context.Context, it *Item) error {
	if a.KeepFields == nil || it.Live == nil {
		return nil
	}
	after, err := a.update(ctx, it, write{dryRun: true, pinned: true})
	if apierrors.IsInvalid(err) { // A field that the object needs would go.
		return a.KeepFields
	} else if err != nil {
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

func (a *Applier) updateByStrategy(ctx context.Context, it *Item, how write) (*unstructured.Unstructured, error) {
	switch a.strategyFor(it) {
	case Replace:
		return a.replace(ctx, it, how)
	case ClientSide:
		return a.applyThreeWay(ctx, it, how)
	case ServerSide:
		return a.applyOnServer(ctx, it, how)
	case JSONPatch:
		return a.patchByOperations(ctx, it, how)
	case Merge:
	}
	return a.merge(ctx, it, how)
}

func (a *Applier) createVerb() string {
	if a.Strategy == Merge || a.Strategy == Replace {
		return "create"
	}
	return a.updateVerb()
}

func (a *Applier) updateVerb() string {
	return map[Strategy]string{Merge: "patch", Replace: "replace", ClientSide: "apply", ServerSide: "apply", JSONPatch: "patch existing"}[a.Strategy]
}

// patch sends a patch, which it may alter.
func (a *Applier) patch(ctx context.Context, it *Item, patchType types.PatchType, patch map[string]any, how write) (*unstructured.Unstructured, error) {
	quirks.Of(it.Definition).CompletePatch(patch, it.Definition, it.Live)
	body := &unstructured.Unstructured{Object: patch}
	if version := it.Definition.GetResourceVersion(); version != "" && it.Live != nil {
		body.SetResourceVersion(version)
	} else if how.pinned && it.Live != nil {
		body.SetResourceVersion(it.Live.GetResourceVersion())
	}
	data, err := json.Marshal(body.Object)
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{DryRun: DryRunOption(how.dryRun), FieldManager: FieldManager, FieldValidation: a.fieldValidation()}
	if patchType == types.ApplyPatchType {
		options.FieldManager = a.Manager
		options.Force = new(a.ForceConflicts || how.force)
	}
	return a.objects(it).Patch(ctx, it.Definition.GetName(), patchType, data, options, a.Subresource.path()...)
}

// Annotations that controllers keep, and put back at once if a replace drops them.
var controllerAnnotations = []string{"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"}

func (a *Applier) replace(ctx context.Context, it *Item, how write) (*unstructured.Unstructured, error) {
	object := a.toSend(it.Definition, it.Live)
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
		DryRun: DryRunOption(how.dryRun), FieldManager: FieldManager, FieldValidation: a.fieldValidation(),
	}, a.Subresource.path()...)
}

// SetLabel sets one label. Unlike SetLabels it keeps the others as they are, even those that the server will reject.
func SetLabel(object *unstructured.Unstructured, key, value string) {
	setMetadata(object, "labels", key, value)
}

// setMetadata sets one of the labels or annotations, and leaves the others as they are, even those that the server will refuse.
func setMetadata(object *unstructured.Unstructured, field, key, value string) {
	if existing, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", field); existing == nil {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	_ = unstructured.SetNestedField(object.Object, value, "metadata", field, key) // The server names a wrong shape.
}

func (a *Applier) fieldValidation() string {
	if a.Strict {
		return metav1.FieldValidationStrict
	}
	return ""
}

// DryRunOption is the value of a request's dryRun option.
func DryRunOption(dryRun bool) []string {
	if dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// toSend returns a copy of the definition, with what KeepLive keeps.
func (a *Applier) toSend(wanted, live *unstructured.Unstructured) *unstructured.Unstructured {
	wanted = wanted.DeepCopy()
	if a.KeepLive == nil || live == nil {
		return wanted
	}
	previous, _ := lastApplied(live, lastAppliedKey)
	a.KeepLive(wanted, live, func(path ...string) bool {
		_, given, _ := unstructured.NestedFieldNoCopy(wanted.Object, path...)
		_, wasGiven, _ := unstructured.NestedFieldNoCopy(previous, path...)
		return !given && a.Strategy != Replace && (a.Strategy != ClientSide || !wasGiven)
	})
	return wanted
}

// PatchOptions are those of a patch that kubeplay makes under its own name.
func PatchOptions(dryRun bool) metav1.PatchOptions {
	return metav1.PatchOptions{FieldManager: FieldManager, DryRun: DryRunOption(dryRun)}
}
