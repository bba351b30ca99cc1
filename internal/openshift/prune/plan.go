// Package prune works out what is no longer needed, and only then removes it.
package prune

import (
	"context"
	"encoding/json"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
)

// Step removes one object, or a part of it.
type Step struct {
	Resource cluster.Resource
	// Object is as it was listed.
	Object *unstructured.Unstructured
	// Remainder is what is left of Object. It is nil if all of it goes.
	Remainder *unstructured.Unstructured
}

// Plan is steps in the order in which they are taken.
type Plan []Step

// Delete adds whole objects, but none that is being deleted already.
func (p *Plan) Delete(resource cluster.Resource, objects ...*unstructured.Unstructured) {
	for _, object := range objects {
		if object.GetDeletionTimestamp() == nil {
			*p = append(*p, Step{Resource: resource, Object: object})
		}
	}
}

// Trim adds an object of which only the remainder, an edited copy, stays.
func (p *Plan) Trim(resource cluster.Resource, object, remainder *unstructured.Unstructured) {
	*p = append(*p, Step{Resource: resource, Object: object, Remainder: remainder})
}

// Objects returns each step's object, as it was listed.
func (p Plan) Objects() []map[string]any {
	objects := make([]map[string]any, len(p))
	for i, step := range p {
		objects[i] = step.Object.Object
	}
	return objects
}

// CarryOut takes the steps until one fails, and returns those that it took. A preview sends nothing, and returns all.
// A step whose object has gone, or has a successor of the same name that it would delete, is left out.
func (p Plan) CarryOut(ctx context.Context, client *cluster.Client, preview bool) (done Plan, err error) {
	if preview {
		return p, nil
	}
	for _, step := range p {
		take := step.delete
		if step.Remainder != nil {
			take = step.trim
		}
		taken, err := take(ctx, client)
		if err != nil {
			return done, err
		}
		if taken {
			done = append(done, step)
		}
	}
	return done, nil
}

func (s Step) delete(ctx context.Context, client *cluster.Client) (taken bool, err error) {
	// Some kinds, such as ReplicationController, would otherwise leave their pods behind.
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if _, taken, err = apply.Delete(ctx, client, s.Resource, s.Object, options); err != nil {
		return false, apply.Failure("delete", apply.Title(s.Object), err, "")
	}
	return taken, nil
}

func (s Step) trim(ctx context.Context, client *cluster.Client) (taken bool, err error) {
	objects := client.Objects(s.Resource, s.Object.GetNamespace())
	_, _, err = apply.Edit[*unstructured.Unstructured]{
		Client: client,
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			return objects.Get(ctx, s.Object.GetName(), metav1.GetOptions{})
		},
		Done: func(_ context.Context, live *unstructured.Unstructured, lost bool) (bool, error) {
			return lost && reflect.DeepEqual(apply.Content(live), apply.Content(s.Remainder)), nil
		},
		Send: func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			patch, err := s.patch()
			if err != nil {
				return nil, err
			}
			return objects.Patch(ctx, s.Object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: apply.FieldManager})
		},
		Raced: func(error) bool { return false },
	}.Run(ctx, s.Object)
	switch {
	case err == nil:
		return true, nil
	case apierrors.IsNotFound(err):
		return false, nil
	case apierrors.IsConflict(err):
		return false, apply.Failure("patch", apply.Title(s.Object), err, "It changed after the plan was made: run the task again.")
	default:
		return false, apply.Failure("patch", apply.Title(s.Object), err, "")
	}
}

// patch holds the listed resourceVersion, since it replaces whole lists that others may have added to.
func (s Step) patch() ([]byte, error) {
	unpinned := s.Object.DeepCopy()
	unpinned.SetResourceVersion("")
	before, err := json.Marshal(unpinned.Object)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(s.Remainder.Object)
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}
