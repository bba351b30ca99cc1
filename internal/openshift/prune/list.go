// Package prune plans the removal of old builds and deployments, and of what refers to a role, a user or a group.
package prune

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// listKind resolves a kind and lists the selected objects. Its error says that nothing was pruned.
func listKind(
	ctx context.Context, client *cluster.Client, apiVersion, kind string, s query.Selection,
) (cluster.Resource, []*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	var err error
	s.Resource, err = client.Resolve(ctx, apiVersion, kind)
	if err == nil {
		objects, err = query.List(ctx, client, s)
	}
	if err != nil {
		err = fmt.Errorf("Nothing was pruned, since the %s objects could not be read: %w", kind, err)
	}
	return s.Resource, objects, err
}

func nameOf(object *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func byName(objects []*unstructured.Unstructured) map[types.NamespacedName]*unstructured.Unstructured {
	named := make(map[types.NamespacedName]*unstructured.Unstructured, len(objects))
	for _, object := range objects {
		named[nameOf(object)] = object
	}
	return named
}
