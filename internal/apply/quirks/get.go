package quirks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/cluster"
)

// ErrUnreadable is what Get returns for an object that may exist, though the task has no way to read it.
var ErrUnreadable = errors.New("it cannot be read")

// Target names an object.
type Target struct {
	Resource        cluster.Resource
	Namespace, Name string
}

// Get reads an object, even one that its own endpoint does not show. It returns nil if there is none, and ErrUnreadable or
// ErrNotVisible if that cannot be found out.
func Get(ctx context.Context, client *cluster.Client, target Target) (live *unstructured.Unstructured, err error) {
	find := kinds[schema.GroupKind{Group: target.Resource.Group, Kind: target.Resource.Kind}].find
	if slices.Contains(target.Resource.Verbs, "get") {
		live, err = client.Objects(target.Resource, target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
		if err == nil {
			return live, nil
		}
	}
	switch {
	case find != nil:
		return find(ctx, client, target, err)
	case err == nil:
		return nil, ErrUnreadable
	case apierrors.IsNotFound(err):
		return nil, nil
	}
	return nil, err
}

// getParent reads the object of which the target is a part. It returns nil if there is none.
func getParent(ctx context.Context, client *cluster.Client, target Target, plural, name string) (*unstructured.Unstructured, error) {
	resource := cluster.Resource{
		GroupVersionResource: target.Resource.GroupVersion().WithResource(plural),
		Namespaced:           target.Resource.Namespaced,
	}
	parent, err := client.Objects(resource, target.Namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return parent, err
}
