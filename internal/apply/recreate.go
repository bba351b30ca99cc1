package apply

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/ready"
)

// recreates reports whether the answer to this refusal is to delete the object and create it.
func (a *Applier) recreates(it *Item, err error) bool {
	return a.Recreate && a.State == Present && a.Subresource == "" && it.Live != nil && !it.deleted &&
		len(immutableFields(err)) > 0 && a.lossByRecreating(it) == ""
}

// lossByRecreating describes an object whose deletion would take data with it, and is empty for any other.
func (a *Applier) lossByRecreating(it *Item) string {
	kind := it.Resource.Kind
	if it.IsNamespace() || it.isCRD() || it.Resource.Group == "" && (kind == "PersistentVolume" || kind == "PersistentVolumeClaim") {
		return "a " + kind + ", since what it holds would be lost"
	}
	claims := nested.Text(it.Live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	if claims == "Delete" && a.recreatePropagation() != metav1.DeletePropagationOrphan {
		return "a " + kind + " whose claims would go with it. Set its persistentVolumeClaimRetentionPolicy.whenDeleted to Retain first"
	}
	return ""
}

// recreatePropagation by default keeps the object until its dependents are gone, so old and new pods never run together.
func (a *Applier) recreatePropagation() metav1.DeletionPropagation {
	if policy := a.Delete.PropagationPolicy; policy != nil {
		return *policy
	}
	return metav1.DeletePropagationForeground
}

// deleteForRecreate deletes the live object, if its successor is valid, and waits until it is gone.
// It succeeds without setting it.deleted if someone else removed the object first.
func (a *Applier) deleteForRecreate(ctx context.Context, it *Item) error {
	successor := it.Definition.DeepCopy()
	successor.SetResourceVersion("")
	successor.SetUID("")
	if err := a.dryRunCreate(ctx, it, successor); err != nil {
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
	if _, deleted, err := DeleteByUID(ctx, a.Client, it.Resource, it.Live, options); err != nil {
		return Failure("delete", it.Title(), err, "")
	} else if !deleted {
		return nil
	}
	it.Definition = successor
	it.Before = Content(it.Live)
	it.deleted = true
	it.Changed = true
	if a.DryRun {
		a.record(it, successor) // The server cannot show the new object while the old one has its name.
		return nil
	}
	limit := max(a.RecreateTimeout, settleLimit)
	waiter := ready.Waiter{Client: a.Client, Goal: ready.Goal{Absent: true}, Timeout: limit, Poll: settleLimit / 4}
	_, err := waiter.One(ctx, it.liveTarget())
	return err
}

// dryRunCreate takes "already exists" for a pass: the server looks at the name last, after admission and validation.
func (a *Applier) dryRunCreate(ctx context.Context, it *Item, successor *unstructured.Unstructured) error {
	if _, err := a.post(ctx, it, successor, write{dryRun: true}); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

func (it *Item) leftDeleted(err error) error {
	return fmt.Errorf("%w\nThe old %s was deleted, and the new one was NOT created. Mend the cause, and run the task again.", err, it.Title())
}

// keepJobSelector copies what the server generated for a Job, without which even an equal definition is no valid replacement.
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
			_ = unstructured.SetNestedField(object.Object, value, path...) // The server names a wrong shape.
		}
	}
}
