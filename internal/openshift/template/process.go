// Package template renders OpenShift Templates on the server.
package template

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict"
)

// APIVersion is the API version of Template.
const APIVersion = "template.openshift.io/v1"

// Get reads a Template from the cluster.
func Get(ctx context.Context, client *cluster.Client, namespace, name string) (*unstructured.Unstructured, error) {
	resource, err := client.Resolve(ctx, APIVersion, "templates")
	if err != nil {
		return nil, err
	}
	template, err := client.Objects(resource, namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("Failed to retrieve Template with name '%s' in namespace '%s': %w", name, namespace, err)
	}
	return template, nil
}

// SetParameters sets the values of the Template's parameters. It returns the names that the Template does not declare, sorted.
func SetParameters(template *unstructured.Unstructured, values map[string]string) (unknown []string) {
	unused := maps.Clone(values)
	for _, parameter := range nested.Maps(template.Object, "parameters") {
		name, _ := parameter["name"].(string)
		if value, given := values[name]; given {
			parameter["value"] = value
			delete(parameter, "generate") // As for oc, a value that is given empty stays empty.
			delete(unused, name)
		}
	}
	return slices.Sorted(maps.Keys(unused))
}

// Process renders the Template on the server, and stores nothing. It tries each of the namespaces and then default, until one
// is not forbidden. The namespace matters only for permissions: most users may read the shared Templates of the namespace
// openshift, but may not process them there. Under --check, it also passes over a namespace that is only predicted.
func Process(
	ctx context.Context, client *cluster.Client, template *unstructured.Unstructured, namespaces ...string,
) (objects []any, message string, err error) {
	resource, err := client.Resolve(ctx, APIVersion, "processedtemplates")
	if err != nil {
		return nil, "", err
	}
	template = template.DeepCopy()
	template.SetAPIVersion(APIVersion) // Older files say v1.
	template.SetResourceVersion("")
	candidates := append(slices.Clone(namespaces), "default")
	candidates = slices.Compact(slices.DeleteFunc(candidates, func(name string) bool { return name == "" }))
	overlay := predict.Of(client)
	var failure error // It is the first 403, unless another kind of error follows.
	for _, namespace := range candidates {
		template.SetNamespace(namespace)
		processed, err := client.Objects(resource, namespace).Create(ctx, template, metav1.CreateOptions{})
		if err == nil {
			objects, _ = processed.Object["objects"].([]any)
			message, _ = processed.Object["message"].(string)
			return append([]any{}, objects...), message, nil
		}
		if unknown := overlay.CheckNamespaceKnown(namespace, err); unknown != nil {
			failure = unknown
			continue
		}
		if !apierrors.IsForbidden(err) {
			failure = err
			break
		}
		if failure == nil {
			failure = err
		}
	}
	return nil, "", fmt.Errorf("Server failed to render the Template: %w", failure)
}
