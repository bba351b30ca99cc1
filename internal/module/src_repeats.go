package module

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest"
)

// checkDefinedOnce rejects a directory or a glob that defines one object in two files, where the later would undo the earlier.
// Files that src lists one by one may do so, since their order is then the user's choice.
func (t *task) checkDefinedOnce(ctx context.Context, client *cluster.Client, objects []*unstructured.Unstructured) error {
	type identity struct {
		item                         int
		group, kind, namespace, name string
	}
	filesOfItem := map[int]map[string]bool{}
	for _, from := range t.origins {
		if filesOfItem[from.source.item] == nil {
			filesOfItem[from.source.item] = map[string]bool{}
		}
		filesOfItem[from.source.item][from.name] = true
	}
	clusterScoped := map[schema.GroupVersionKind]bool{}
	first := map[identity]origin{}
	for _, object := range objects {
		from := t.origins[object]
		kind := object.GroupVersionKind()
		if len(filesOfItem[from.source.item]) < 2 || object.GetName() == "" {
			continue
		}
		if _, known := clusterScoped[kind]; !known {
			resource, err := client.Resolve(ctx, object.GetAPIVersion(), object.GetKind())
			clusterScoped[kind] = err == nil && !resource.Namespaced // The write reports a kind that is not found.
		}
		key := identity{from.source.item, kind.Group, strings.ToLower(kind.Kind), cmp.Or(object.GetNamespace(), client.Namespace()), object.GetName()}
		if clusterScoped[kind] {
			key.namespace = ""
		}
		earlier, repeated := first[key]
		if !repeated {
			first[key] = from
		} else if earlier.name != from.name && manifest.RealPath(earlier.source.Path) != manifest.RealPath(from.source.Path) {
			return fmt.Errorf("%s is defined in both %s and %s, so nothing was written. "+
				"Remove one, list one in exclude, or use a kustomization to patch it", apply.Title(object), earlier.name, from.name)
		}
	}
	return nil
}
