// Package inventory lists the running containers and the services of clusters, and gives each a name and groups.
package inventory

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// concurrency is how many namespaces are listed at a time.
const concurrency = 8

// Source says what to list of one cluster.
type Source struct {
	// Name is the name of the cluster's group. By default it is made from Server.
	Name   string
	Server string
	// Namespaces, if empty, means all.
	Namespaces []string
	// Labels selects pods and services, Fields only pods.
	Labels, Fields string
}

// Listing holds the pods and services that were listed for a Source.
type Listing struct {
	Source
	Pods     []corev1.Pod
	Services []corev1.Service
}

// List lists a source's pods and services. It fails unless every pod was read, but only warns if listing services is forbidden.
func List(ctx context.Context, client *cluster.Client, source Source) (Listing, error) {
	namespaces := slices.Compact(slices.Sorted(slices.Values(source.Namespaces)))
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	parts := make([]Listing, len(namespaces))
	failures := make([]error, len(namespaces))
	parallel.Each(len(namespaces), concurrency, func(i int) {
		parts[i], failures[i] = listNamespace(ctx, client, source, namespaces[i])
	})
	whole := Listing{Source: source}
	for i, part := range parts {
		if failures[i] != nil {
			return Listing{}, failures[i]
		}
		whole.Pods = append(whole.Pods, part.Pods...)
		whole.Services = append(whole.Services, part.Services...)
	}
	return whole, nil
}

// listNamespace lists the pods and services of one namespace, or of all if namespace is empty.
// The field selector applies only to the pods. If listing the services is forbidden, it warns and returns the pods alone.
func listNamespace(ctx context.Context, client *cluster.Client, source Source, namespace string) (found Listing, err error) {
	where := fmt.Sprintf("namespace %s of %s", namespace, source.Server)
	if namespace == "" {
		where = "all namespaces of " + source.Server
	}
	selection := query.Selection{Namespace: namespace, Labels: source.Labels, Fields: source.Fields}
	found.Pods, err = listAs[corev1.Pod](ctx, client, "pods", selection)
	if apierrors.IsForbidden(err) && namespace == "" {
		return found, fmt.Errorf("cannot list the pods in %s, so set `namespaces` to those that you may read: %w", where, err)
	}
	if err != nil {
		return found, fmt.Errorf("cannot list the pods in %s: %w", where, err)
	}
	selection.Fields = ""
	found.Services, err = listAs[corev1.Service](ctx, client, "services", selection)
	if apierrors.IsForbidden(err) {
		notice.Warn(ctx, "The inventory lacks the services in %s: %v", where, err)
	} else if err != nil {
		return found, fmt.Errorf("cannot list the services in %s: %w", where, err)
	}
	return found, nil
}

// listAs lists a resource of the core group, and converts each object to T, without its managed fields.
func listAs[T any](ctx context.Context, client *cluster.Client, resource string, selection query.Selection) ([]T, error) {
	selection.Resource = cluster.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource(resource), Namespaced: true}
	selection.Transform = func(object *unstructured.Unstructured) *unstructured.Unstructured {
		object.SetManagedFields(nil)
		return object
	}
	objects, err := query.List(ctx, client, selection)
	if err != nil {
		return nil, err
	}
	typed := make([]T, len(objects))
	for i, object := range objects {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed[i]); err != nil {
			return nil, fmt.Errorf("reading %s: %w", object.GetName(), err)
		}
		objects[i] = nil // Free each one early, since a large cluster's list is big.
	}
	return typed, nil
}
