package apply

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// Matching names the live objects of the pattern's kind and namespace that the selector chooses for deletion.
func Matching(ctx context.Context, client *cluster.Client, pattern *unstructured.Unstructured, selector labels.Selector) ([]*unstructured.Unstructured, error) {
	resource, err := client.Resolve(ctx, pattern.GetAPIVersion(), pattern.GetKind())
	if cluster.IsUnknownKind(err) {
		return nil, confirmGone(ctx, client, pattern)
	} else if err != nil {
		return nil, err
	}
	if resource.Namespaced && pattern.GetNamespace() == "" {
		warnOfNoNamespace(ctx, pattern)
		return nil, nil
	}
	found, err := query.List(ctx, client, query.Selection{Resource: resource, Namespace: pattern.GetNamespace(), Labels: selector.String()})
	if err != nil {
		return nil, Failure("retrieve requested", Title(pattern), err, "")
	}
	for i, object := range found {
		found[i] = reference(resource, object)
	}
	return found, nil
}

// ForEachMatch returns a copy of the patch for each live object that the selector matches, under that object's name.
func ForEachMatch(ctx context.Context, client *cluster.Client, resource cluster.Resource, patch *unstructured.Unstructured, selector labels.Selector,
) ([]*unstructured.Unstructured, error) {
	namespace := cmp.Or(patch.GetNamespace(), client.Namespace())
	if resource.Namespaced && namespace == "" {
		return nil, (&item{Change: Change{Resource: resource}}).namespaceRequired()
	}
	found, err := query.List(ctx, client, query.Selection{Resource: resource, Namespace: namespace, Labels: selector.String(), MetadataOnly: true})
	if err != nil {
		return nil, Failure("retrieve requested", Title(patch), err, "")
	}
	for i, object := range found {
		found[i] = patch.DeepCopy()
		found[i].SetNamespace(object.GetNamespace())
		found[i].SetName(object.GetName())
	}
	return found, nil
}

// reference holds only what names an object.
func reference(resource cluster.Resource, object *unstructured.Unstructured) *unstructured.Unstructured {
	named := &unstructured.Unstructured{Object: map[string]any{"apiVersion": resource.APIVersion(), "kind": resource.Kind}}
	named.SetNamespace(object.GetNamespace())
	named.SetName(object.GetName())
	return named
}
