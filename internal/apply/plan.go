package apply

import (
	"context"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
)

// Deletion returns the change for an object's deletion.
// Its Before only names the object: there may be thousands, and one such as a Secret or a Build may hold secrets.
func Deletion(resource cluster.Resource, object *unstructured.Unstructured) *Change {
	return &Change{Resource: resource, Object: object, Action: DeleteAction, Changed: true, Before: nameOnly(resource, object).Object}
}

// PlanDelete adds the Deletion of an object to the plan, unless the object is being deleted already.
func (s *ChangeSet) PlanDelete(resource cluster.Resource, object *unstructured.Unstructured) {
	if object.GetDeletionTimestamp() == nil {
		*s = append(*s, Deletion(resource, object))
	}
}

// DeleteInForeground deletes an object by its UID. The server keeps it until its dependents are gone.
func DeleteInForeground(ctx context.Context, client *cluster.Client, resource cluster.Resource, object *unstructured.Unstructured) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}
	_, _, err := DeleteByUID(ctx, client, resource, object, options)
	return err
}

// PlanPatch adds to the plan a patch that turns an object, as it was listed, into edited.
func (s *ChangeSet) PlanPatch(resource cluster.Resource, object, edited *unstructured.Unstructured) {
	*s = append(*s, &Change{
		Resource: resource,
		Object:   object,
		Action:   PatchAction,
		Changed:  true,
		Before:   Content(object),
		After:    Content(edited),
	})
}

// CarryOut makes the planned changes until one fails, and returns those that it made. A dry run sends nothing, and
// returns all. A change is left out if its object has gone, or if a delete finds another of the same name.
func (s ChangeSet) CarryOut(ctx context.Context, client *cluster.Client, dryRun bool) (done ChangeSet, err error) {
	if dryRun {
		s.predictAll(client)
		return s, nil
	}
	// Some kinds, such as ReplicationController, would otherwise leave their pods behind.
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	for _, c := range s {
		var made bool
		if c.Action == DeleteAction {
			_, made, err = DeleteByUID(ctx, client, c.Resource, c.Object, options)
		} else {
			made, err = c.patch(ctx, client)
		}
		if err != nil {
			return done, Failure(string(c.Action), c.Title(), err, "")
		}
		if made {
			done = append(done, c)
		}
	}
	return done, nil
}

// patch sends a planned patch, and reports false if the object is gone. It has the listed resourceVersion as a precondition
// and does not retry a conflict, since it replaces whole lists that others may have added to.
func (c *Change) patch(ctx context.Context, client *cluster.Client) (made bool, err error) {
	desired := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(c.After)}
	desired.SetResourceVersion(c.Object.GetResourceVersion())
	patch, err := mergePatch(c.Before, desired.Object)
	if err != nil {
		return false, err
	}
	objects := client.Objects(c.Resource, c.Object.GetNamespace())
	update := edit.Of(client, c.Resource, c.Object)
	update.IsRace = func(error) bool { return false }
	update.Done = func(_ context.Context, live *unstructured.Unstructured, lost bool) (bool, error) {
		return lost && reflect.DeepEqual(Content(live), c.After), nil
	}
	update.Send = func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return objects.Patch(ctx, c.Object.GetName(), types.MergePatchType, patch, PatchOptions(false))
	}
	_, _, err = update.Run(ctx, c.Object)
	switch {
	case apierrors.IsNotFound(err):
		return false, nil
	case apierrors.IsConflict(err):
		return false, fmt.Errorf("%w. It changed after the plan was made: run the task again.", err)
	}
	return err == nil, err
}
