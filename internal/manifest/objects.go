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

// Defaults are the task's options that supply the fields a manifest leaves empty. They override nothing.
type Defaults struct {
	APIVersion, Kind, Name, Namespace, GenerateName string
}

// Objects converts documents to objects, in order. It flattens lists and applies the defaults; an object's kind and name may
// remain empty. The documents are not modified, but the objects share nested values with them. source names the documents in
// errors.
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

// flatten returns the objects of one document, which is an object, a YAML list, or a list kind such as PodList.
// It fills in from defaults the fields that an object leaves empty. The items of a list kind default to its kind and API version.
func flatten(document any, defaults Defaults) ([]*unstructured.Unstructured, error) {
	if items, ok := document.([]any); ok {
		return flattenItems(items, defaults)
	}
	fields, ok := document.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("expected a mapping with apiVersion, kind and metadata, but found %s", describeType(document))
	}
	object, err := applyDefaults(fields, defaults)
	if err != nil {
		return nil, err
	}
	if !isList(object) {
		return []*unstructured.Unstructured{object}, nil
	}
	items, ok := fields["items"].([]any)
	if !ok && fields["items"] != nil {
		return nil, fmt.Errorf("items must be a list, but is %s", describeType(fields["items"]))
	}
	// A default kind that named the list itself must not apply to its items.
	if defaults.Kind == object.GetKind() {
		defaults.Kind = ""
	}
	defaults.Kind = cmp.Or(strings.TrimSuffix(object.GetKind(), "List"), defaults.Kind)
	defaults.APIVersion = object.GetAPIVersion()
	return flattenItems(items, defaults)
}

// flattenItems returns the objects of a list's items, and skips the empty ones.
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

// isList reports whether an object is a collection such as ConfigMapList, rather than a custom resource such as AllowList,
// which may have items of its own. Such a resource has a name, and an API group with a dot. An object that has both is a
// collection only if all its items are of the matching kind.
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

// applyDefaults returns an object with its empty identifying fields set from the defaults, and checks the types of its
// metadata. It copies the top level and the metadata, so fields is not modified.
func applyDefaults(fields map[string]any, defaults Defaults) (*unstructured.Unstructured, error) {
	given, ok := fields["metadata"].(map[string]any)
	if !ok && fields["metadata"] != nil {
		return nil, fmt.Errorf("metadata must be a mapping, but is %s", describeType(fields["metadata"]))
	}
	fields = maps.Clone(fields)
	if fields == nil {
		fields = map[string]any{}
	}
	metadata := map[string]any{}
	maps.Copy(metadata, given)
	fields["metadata"] = metadata
	for _, field := range []struct {
		in                    map[string]any
		prefix, key, fallback string
	}{
		{fields, "", "apiVersion", defaults.APIVersion},
		{fields, "", "kind", defaults.Kind},
		{metadata, "metadata.", "name", defaults.Name},
		{metadata, "metadata.", "namespace", defaults.Namespace},
		{metadata, "metadata.", "generateName", defaults.GenerateName},
	} {
		text, ok := field.in[field.key].(string)
		if !ok && field.in[field.key] != nil {
			return nil, fmt.Errorf("%s%s must be a string, but is %s; quote it", field.prefix, field.key, describeType(field.in[field.key]))
		}
		text = cmp.Or(text, field.fallback)
		if text == "" {
			delete(field.in, field.key)
		} else {
			field.in[field.key] = text
		}
	}
	for _, key := range []string{"labels", "annotations"} {
		if _, ok := metadata[key].(map[string]any); !ok && metadata[key] != nil {
			return nil, fmt.Errorf("metadata.%s must be a mapping, but is %s", key, describeType(metadata[key]))
		}
	}
	return &unstructured.Unstructured{Object: fields}, nil
}
