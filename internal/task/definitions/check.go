package definitions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest"
	"kubeplay/internal/manifest/sops"
)

// RejectEncrypted returns an error if one of the objects that a task is about to write holds SOPS ciphertext. A delete is allowed.
func RejectEncrypted(state apply.State, objects ...*unstructured.Unstructured) error {
	if state == apply.Absent {
		return nil
	}
	for _, object := range objects {
		if err := sops.CheckObject(object); err != nil {
			return fmt.Errorf("%s: %w", apply.Title(object), err)
		}
	}
	return nil
}

// CheckComplete returns an error if the sources that Load read look as if they had lost objects by accident.
// A prune calls it before it deletes the objects that are no longer defined.
func (l *Loader) CheckComplete(ctx context.Context) error {
	if len(l.blankSources) > 0 {
		return fmt.Errorf("%s is empty, as after a command that failed. "+
			"If its objects are meant to go, remove it, or leave a comment in it.", l.blankSources[0])
	}
	items, _ := l.source.Definition.([]any)
	if i := slices.IndexFunc(items, isBlankItem); i >= 0 {
		return fmt.Errorf("item %d of definition is empty, as after the lookup of an empty file. "+
			"If its objects are meant to go, leave it out, or give {} in its place.", i+1)
	}
	warnings := notice.Warnings(ctx)
	if i := slices.IndexFunc(warnings, decode.SuggestsMissingSeparator); i >= 0 {
		return fmt.Errorf("%s. A --- may be missing between two objects: add it, or remove the duplicate.",
			strings.TrimSuffix(warnings[i], "."))
	}
	return l.finder.CheckComplete()
}

// isBlankItem reports whether an item of a definition is null or blank text.
func isBlankItem(item any) bool {
	text, isText := item.(string)
	return item == nil || isText && decode.IsBlank([]byte(text))
}

// CheckDefinedOnce returns an error if a directory or a glob in src defines one object in two files, since the later file would undo
// the earlier. Files that src lists one by one may do so, because their order is then the user's choice.
func (l *Loader) CheckDefinedOnce(ctx context.Context, client *cluster.Client, objects []*unstructured.Unstructured) error {
	type identity struct {
		srcItem                      int
		group, kind, namespace, name string
	}
	filesOfItem := l.filesBySrcItem()
	clusterScoped := map[schema.GroupVersionKind]bool{}
	firstOrigin := map[identity]origin{}
	for _, object := range objects {
		from := l.origins[object]
		if len(filesOfItem[from.src.item]) < 2 || object.GetName() == "" {
			continue
		}
		gvk := object.GroupVersionKind()
		if _, known := clusterScoped[gvk]; !known {
			resource, err := client.Resolve(ctx, object.GetAPIVersion(), object.GetKind())
			clusterScoped[gvk] = err == nil && !resource.Namespaced // An unknown kind is reported later, by the write.
		}
		id := identity{srcItem: from.src.item, group: gvk.Group, kind: strings.ToLower(gvk.Kind), name: object.GetName()}
		if !clusterScoped[gvk] {
			id.namespace = cmp.Or(object.GetNamespace(), client.Namespace())
		}
		earlier, repeated := firstOrigin[id]
		if !repeated {
			firstOrigin[id] = from
			continue
		}
		if !earlier.isSameFile(from) {
			return fmt.Errorf("%s is defined in both %s and %s, so nothing was written. "+
				"Remove one, list one in exclude, or use a kustomization to patch it", apply.Title(object), earlier.name, from.name)
		}
	}
	return nil
}

// filesBySrcItem returns, for each position in src, the set of files that objects were loaded from.
func (l *Loader) filesBySrcItem() map[int]map[string]bool {
	files := map[int]map[string]bool{}
	for _, from := range l.origins {
		if files[from.src.item] == nil {
			files[from.src.item] = map[string]bool{}
		}
		files[from.src.item][from.name] = true
	}
	return files
}

// isSameFile reports whether two origins are one file, which may have been reached through a symbolic link.
func (o origin) isSameFile(other origin) bool {
	return o.name == other.name || manifest.RealPath(o.src.Path) == manifest.RealPath(other.src.Path)
}
