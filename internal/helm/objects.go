package helm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"kubeplay/internal/base/nested"
)

// Object is one document of a release's manifest.
type Object = *unstructured.Unstructured

// Objects reads a manifest as Helm does, and sorts its objects by kind, namespace and name.
func Objects(manifest string) ([]Object, error) {
	var objects []Object
	for _, document := range documentsOf(manifest) {
		object := &unstructured.Unstructured{}
		if yaml.Unmarshal([]byte(document), &object.Object) != nil {
			// The parser's error is left out, since it may quote a Secret.
			return nil, errors.New("a rendered manifest is not a YAML mapping; helm_template shows the output")
		}
		objects = append(objects, flattenList(object)...)
	}
	slices.SortStableFunc(objects, func(a, b Object) int {
		return cmp.Or(
			cmp.Compare(identity(a), identity(b)),
			// Hooks for different events may share a name.
			cmp.Compare(a.GetAnnotations()["helm.sh/hook"], b.GetAnnotations()["helm.sh/hook"]),
		)
	})
	return objects, nil
}

// flattenList returns a list's items, or else the object itself, or nothing for an empty document.
// As in Helm, an item that names no kind gets it from its list.
func flattenList(object Object) (objects []Object) {
	items, isList := object.Object["items"].([]any)
	if value, has := object.Object["items"]; has && value == nil && strings.HasSuffix(object.GetKind(), "List") {
		return nil
	}
	if !isList {
		// Helm 4's post-rendering drops empty annotations, so they must not count as a difference.
		if len(nested.Map(object.Object, "metadata", "annotations")) == 0 {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations")
		}
		if len(object.Object) == 0 {
			return nil
		}
		return []Object{object}
	}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		member := &unstructured.Unstructured{Object: fields}
		if len(fields) > 0 && member.GetKind() == "" {
			member.SetGroupVersionKind(object.GroupVersionKind().GroupVersion().WithKind(strings.TrimSuffix(object.GetKind(), "List")))
		}
		objects = append(objects, flattenList(member)...)
	}
	return objects
}

// identity returns a key made of the kind, the namespace, and the name or generateName.
func identity(object Object) string {
	return object.GetKind() + " " + object.GetNamespace() + " " + object.GetName() + object.GetGenerateName()
}

// documentsOf splits a manifest into its YAML documents, in their order.
func documentsOf(manifest string) []string {
	byKey := releaseutil.SplitManifests(manifest)
	documents := make([]string, len(byKey))
	for i := range documents {
		documents[i] = byKey[fmt.Sprint("manifest-", i)]
	}
	return documents
}
