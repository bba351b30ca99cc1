package customresource

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// TypeConverter returns the converter for server-side apply, which merges lists and maps as the schema says.
// It knows only this version of the kind.
func (s *Schema) TypeConverter() (managedfields.TypeConverter, error) {
	return s.typeConverter()
}

func (s *Schema) newTypeConverter() (managedfields.TypeConverter, error) {
	root := s.structural.ToKubeOpenAPI()
	root.AddExtension("x-kubernetes-embedded-resource", true)
	root.AddExtension("x-kubernetes-group-version-kind",
		[]any{map[string]any{"group": s.kind.Group, "version": s.kind.Version, "kind": s.kind.Kind}})
	addResourceFields(root)
	models := map[string]*spec.Schema{"Resource": root, "ObjectMeta": objectMeta()}
	converter, err := managedfields.NewTypeConverter(models, s.preserveUnknownFields)
	if err != nil {
		return nil, fmt.Errorf("the schema of %s does not support server-side apply: %w", s.kind.GroupKind(), err)
	}
	return converter, nil
}

// addResourceFields declares apiVersion, kind and metadata in each resource at or below node. A CRD may leave them out.
func addResourceFields(node *spec.Schema) {
	if node == nil {
		return
	}
	for name, property := range node.Properties {
		addResourceFields(&property)
		node.Properties[name] = property
	}
	if node.Items != nil {
		addResourceFields(node.Items.Schema)
	}
	if node.AdditionalProperties != nil {
		addResourceFields(node.AdditionalProperties.Schema)
	}
	if embedded, _ := node.Extensions.GetBool("x-kubernetes-embedded-resource"); embedded {
		node.SetProperty("apiVersion", *spec.StringProperty())
		node.SetProperty("kind", *spec.StringProperty())
		node.SetProperty("metadata", *spec.RefSchema("#/components/schemas/ObjectMeta"))
	}
}

// objectMeta returns the schema of metav1.ObjectMeta. The generated one is in a package that would add every definition of
// the API server to the binary.
func objectMeta() *spec.Schema {
	owner := objectWithStrings("apiVersion", "kind", "name", "uid")
	owner.SetProperty("controller", *spec.BooleanProperty())
	owner.SetProperty("blockOwnerDeletion", *spec.BooleanProperty())
	owner.AddExtension("x-kubernetes-map-type", "atomic")
	owners := spec.ArrayProperty(owner)
	owners.AddExtension("x-kubernetes-list-type", "map")
	owners.AddExtension("x-kubernetes-list-map-keys", []any{"uid"})

	finalizers := spec.ArrayProperty(spec.StringProperty())
	finalizers.AddExtension("x-kubernetes-list-type", "set")

	return objectWithStrings(
		"name", "generateName", "namespace", "selfLink", "uid", "resourceVersion", "creationTimestamp", "deletionTimestamp").
		SetProperty("generation", *spec.Int64Property()).
		SetProperty("deletionGracePeriodSeconds", *spec.Int64Property()).
		SetProperty("labels", *spec.MapProperty(spec.StringProperty())).
		SetProperty("annotations", *spec.MapProperty(spec.StringProperty())).
		SetProperty("ownerReferences", *owners).
		SetProperty("finalizers", *finalizers).
		SetProperty("managedFields", *spec.ArrayProperty(objectWithStrings()))
}

// objectWithStrings returns the schema of an object with these string fields. With no fields, the object is free-form.
func objectWithStrings(names ...string) *spec.Schema {
	object := new(spec.Schema).Typed("object", "")
	for _, name := range names {
		object.SetProperty(name, *spec.StringProperty())
	}
	return object
}
