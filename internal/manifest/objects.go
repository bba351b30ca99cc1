// Package manifest turns a task's definitions and URLs into Kubernetes objects.
//
// A manifest may hold a Secret, so no error or warning from this package quotes a value.
package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

// Defaults are a task's own options. They fill the gaps of a manifest and override nothing.
type Defaults struct {
	APIVersion, Kind, Name, Namespace, GenerateName string
}

// Objects flattens lists and fills gaps, keeping the order. An object's kind and name may remain empty.
// The documents are not changed, but the objects share what lies below their metadata with them.
func Objects(source string, documents []any, defaults Defaults) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for i, document := range documents {
		found, err := flatten(document, defaults)
		if err != nil {
			return nil, fmt.Errorf("%s: object %d: %w", source, i+1, err)
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func flatten(document any, defaults Defaults) ([]*unstructured.Unstructured, error) {
	if items, ok := document.([]any); ok {
		return flattenItems(items, defaults)
	}
	fields, ok := document.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("expected a mapping with apiVersion, kind and metadata, but found %s", describe(document))
	}
	object, err := fillGaps(fields, defaults)
	if err != nil {
		return nil, err
	}
	if !isList(object) {
		return []*unstructured.Unstructured{object}, nil
	}
	items, ok := fields["items"].([]any)
	if !ok && fields["items"] != nil {
		return nil, fmt.Errorf("items must be a list, but is %s", describe(fields["items"]))
	}
	if defaults.Kind == object.GetKind() {
		defaults.Kind = ""
	}
	defaults.Kind = cmp.Or(strings.TrimSuffix(object.GetKind(), "List"), defaults.Kind)
	defaults.APIVersion = object.GetAPIVersion()
	return flattenItems(items, defaults)
}

func flattenItems(items []any, defaults Defaults) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for i, item := range items {
		if nested.IsEmpty(item) {
			continue
		}
		found, err := flatten(item, defaults)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// isList tells a collection such as ConfigMapList from a custom object such as an AllowList, which may have
// items of its own. The object has a name, and a custom API group always has a dot.
func isList(object *unstructured.Unstructured) bool {
	kind := object.GetKind()
	if kind == "List" {
		return true
	}
	value, hasItems := object.Object["items"]
	if !hasItems || !strings.HasSuffix(kind, "List") {
		return false
	}
	named := object.GetName() != "" || object.GetGenerateName() != ""
	if !named || !strings.Contains(object.GetAPIVersion(), ".") {
		return true
	}
	items, _ := value.([]any)
	itemKind := strings.TrimSuffix(kind, "List")
	return len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool {
		fields, _ := item.(map[string]any)
		return fields["kind"] != itemKind
	})
}

func fillGaps(fields map[string]any, defaults Defaults) (*unstructured.Unstructured, error) {
	given, ok := fields["metadata"].(map[string]any)
	if !ok && fields["metadata"] != nil {
		return nil, fmt.Errorf("metadata must be a mapping, but is %s", describe(fields["metadata"]))
	}
	fields = maps.Clone(fields)
	if fields == nil {
		fields = map[string]any{}
	}
	metadata := map[string]any{}
	maps.Copy(metadata, given)
	fields["metadata"] = metadata
	for _, gap := range []struct {
		in                    map[string]any
		prefix, key, fallback string
	}{
		{fields, "", "apiVersion", defaults.APIVersion},
		{fields, "", "kind", defaults.Kind},
		{metadata, "metadata.", "name", defaults.Name},
		{metadata, "metadata.", "namespace", defaults.Namespace},
		{metadata, "metadata.", "generateName", defaults.GenerateName},
	} {
		text, ok := gap.in[gap.key].(string)
		if !ok && gap.in[gap.key] != nil {
			return nil, fmt.Errorf("%s%s must be a string, but is %s; quote it", gap.prefix, gap.key, describe(gap.in[gap.key]))
		}
		text = cmp.Or(text, gap.fallback)
		if text == "" {
			delete(gap.in, gap.key)
		} else {
			gap.in[gap.key] = text
		}
	}
	for _, key := range []string{"labels", "annotations"} {
		if _, ok := metadata[key].(map[string]any); !ok && metadata[key] != nil {
			return nil, fmt.Errorf("metadata.%s must be a mapping, but is %s", key, describe(metadata[key]))
		}
	}
	return &unstructured.Unstructured{Object: fields}, nil
}
