package query

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/cluster"
)

// ResolveAndList resolves a kind, and returns it with a function that gives the result of List for the selection in that kind.
// For a custom kind, the two share one round trip. The selection's Transform must have no side effects.
// A name without a namespace finds nothing in a namespaced kind, and costs no request.
func ResolveAndList(
	ctx context.Context, client *cluster.Client, apiVersion, kind string, s Selection,
) (resource cluster.Resource, list func() ([]*unstructured.Unstructured, error), err error) {
	return cluster.ResolveAndRead(ctx, client, apiVersion, kind,
		func(ctx context.Context, resource cluster.Resource) ([]*unstructured.Unstructured, error) {
			if s.Name != "" && s.Namespace == "" && resource.Namespaced {
				return nil, nil
			}
			s.Resource = resource
			return List(ctx, client, s)
		})
}
