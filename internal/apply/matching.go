package apply

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// Matching returns the live objects that a delete by selector applies to, each reduced to its name. They have the pattern's
// kind and namespace. A pattern with no namespace matches in all of them if allNamespaces is set; otherwise any match is an
// error.
func Matching(
	ctx context.Context, client *cluster.Client, pattern *unstructured.Unstructured, selector labels.Selector, allNamespaces bool,
) ([]*unstructured.Unstructured, error) {
	resource, err := client.Resolve(ctx, pattern.GetAPIVersion(), pattern.GetKind())
	if cluster.IsUnknownKind(err) {
		return nil, confirmKindGone(ctx, client, pattern)
	}
	if err != nil {
		return nil, err
	}
	selection := query.Selection{Resource: resource, Namespace: pattern.GetNamespace(), Labels: selector.String()}
	if resource.Namespaced && selection.Namespace == "" && !allNamespaces {
		if err := ConfirmNoMatch(ctx, client, selection); err != nil {
			const remedy = "Set namespace, or all_namespaces: true to delete the matches in every namespace."
			return nil, Failure("delete", Title(pattern), err, remedy)
		}
		return nil, nil
	}
	found, err := query.List(ctx, client, selection)
	if err != nil {
		return nil, Failure("retrieve requested", Title(pattern), err, "")
	}
	for i, object := range found {
		found[i] = nameOnly(resource, object)
	}
	return found, nil
}

// ConfirmNoMatch returns an error that lists the objects which match the selection in any namespace, if there are any. It is
// for a task that needs a namespace and has none, which is right to do nothing only if nothing matches.
func ConfirmNoMatch(ctx context.Context, client *cluster.Client, selection query.Selection) error {
	const shown = 10
	selection.MetadataOnly = true
	found, err := query.List(ctx, client, selection)
	if err != nil {
		return fmt.Errorf("no namespace is given, and the namespaces could not be searched for a match: %w", err)
	}
	if len(found) == 0 {
		return nil
	}
	var places []string
	for _, object := range found[:min(len(found), shown)] {
		places = append(places, object.GetNamespace()+"/"+object.GetName())
	}
	if more := len(found) - shown; more > 0 {
		places = append(places, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("no namespace is given, and one is never guessed, but these objects match: %s", strings.Join(places, ", "))
}

// ForEachMatch returns a copy of the patch for each live object that the selector matches, under that object's name.
func ForEachMatch(
	ctx context.Context, client *cluster.Client, resource cluster.Resource, patch *unstructured.Unstructured, selector labels.Selector,
) ([]*unstructured.Unstructured, error) {
	namespace := cmp.Or(patch.GetNamespace(), client.Namespace())
	if resource.Namespaced && namespace == "" {
		return nil, namespaceRequired(resource)
	}
	selection := query.Selection{Resource: resource, Namespace: namespace, Labels: selector.String(), MetadataOnly: true}
	found, err := query.List(ctx, client, selection)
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

// nameOnly returns a new object with only the apiVersion, kind, namespace and name of this one.
func nameOnly(resource cluster.Resource, object *unstructured.Unstructured) *unstructured.Unstructured {
	named := &unstructured.Unstructured{Object: map[string]any{"apiVersion": resource.APIVersion(), "kind": resource.Kind}}
	named.SetNamespace(object.GetNamespace())
	named.SetName(object.GetName())
	return named
}
