package apply

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/predict"
	"kubeplay/internal/ready"
)

// shouldRecreate reports whether to delete the object and create it again, after its update failed with err.
func (a *Applier) shouldRecreate(it *Item, err error) bool {
	allowed := a.Recreate && a.State == Present && a.Subresource == ""
	return allowed && it.Live != nil && !it.deleted && len(immutableFields(err)) > 0 && a.dataLossOnRecreate(it) == ""
}

// dataLossOnRecreate returns a phrase that describes the object if its deletion would destroy data, and otherwise "".
func (a *Applier) dataLossOnRecreate(it *Item) string {
	kind := it.Resource.Kind
	isVolume := it.Resource.Group == "" && (kind == "PersistentVolume" || kind == "PersistentVolumeClaim")
	if it.IsNamespace() || it.isCRD() || isVolume {
		return "a " + kind + ", since what it holds would be lost"
	}
	claims := nested.Text(it.Live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	if claims == "Delete" && a.recreatePropagation() != metav1.DeletePropagationOrphan {
		return "a " + kind + " whose claims would go with it. Set its persistentVolumeClaimRetentionPolicy.whenDeleted to Retain first"
	}
	return ""
}

// recreatePropagation returns the propagation policy for the delete of a recreate. The default is Foreground, so that old
// and new pods never run together.
func (a *Applier) recreatePropagation() metav1.DeletionPropagation {
	if policy := a.Delete.PropagationPolicy; policy != nil {
		return *policy
	}
	return metav1.DeletePropagationForeground
}

// deleteForRecreate deletes the live object, if a dry run accepts its replacement, and waits until it is gone.
// It succeeds without setting it.deleted if someone else removed the object first.
func (a *Applier) deleteForRecreate(ctx context.Context, it *Item) error {
	replacement := it.Definition.DeepCopy()
	replacement.SetResourceVersion("")
	replacement.SetUID("")
	if err := a.dryRunCreate(ctx, it, replacement); err != nil {
		return Failure("recreate", it.Title(), err, "A dry run of the new object failed, so the live one was left as it is.")
	}
	if err := a.hooks.BeforeWrite(ctx, it); err != nil {
		return Failure("recreate", it.Title(), err, "")
	}
	options := a.DeleteOptions()
	options.PropagationPolicy = new(a.recreatePropagation())
	if given := options.Preconditions; given != nil {
		options.Preconditions = &metav1.Preconditions{UID: cmp.Or(given.UID, new(it.Live.GetUID())), ResourceVersion: given.ResourceVersion}
	}
	_, deleted, err := DeleteByUID(ctx, a.Client, it.Resource, it.Live, options)
	if err != nil {
		return Failure("delete", it.Title(), err, "")
	}
	if !deleted {
		return nil
	}
	it.Definition = replacement
	it.Before = Content(it.Live)
	it.deleted = true
	it.Changed = true
	if predict.Of(a.Client) != nil {
		return nil // The old object is now predicted to be gone, so the dry run of the create can follow.
	}
	if a.DryRun {
		a.record(it, replacement) // The server cannot show the new object while the old one has its name.
		return nil
	}
	limit := max(a.RecreateTimeout, settleTimeout)
	waiter := ready.Waiter{Client: a.Client, Goal: ready.Goal{Absent: true}, Timeout: limit, Poll: settleTimeout / 4}
	_, err = waiter.One(ctx, it.liveTarget())
	return err
}

// dryRunCreate checks that the server would accept the object once its name is free. "Already exists" counts as success,
// since the server checks the name last, after admission and validation.
func (a *Applier) dryRunCreate(ctx context.Context, it *Item, replacement *unstructured.Unstructured) error {
	if _, err := a.post(ctx, it, replacement, writeOptions{dryRun: true}); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// notRecreatedError adds to an error that the recreate got as far as deleting the old object.
func (it *Item) notRecreatedError(err error) error {
	return fmt.Errorf("%w\nThe old %s was deleted, and the new one was NOT created. Fix the cause, and run the task again.",
		err, it.Title())
}

// keepJobSelector copies the selector and labels that the server generated for a live Job into the body of its replace.
// Without them the server rejects even an unchanged definition.
func keepJobSelector(object, live *unstructured.Unstructured) {
	manual, _, _ := unstructured.NestedBool(live.Object, "spec", "manualSelector")
	if live.GetAPIVersion() != "batch/v1" || live.GetKind() != "Job" || manual {
		return
	}
	paths := [][]string{{"spec", "selector"}}
	for _, label := range []string{"controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"} {
		paths = append(paths, []string{"spec", "template", "metadata", "labels", label})
	}
	for _, path := range paths {
		_, given, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		if value, found, _ := unstructured.NestedFieldNoCopy(live.Object, path...); found && !given {
			_ = unstructured.SetNestedField(object.Object, value, path...) // The server reports a malformed field.
		}
	}
}
