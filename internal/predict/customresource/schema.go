// Package customresource does locally what the API server does with a custom resource, for a CRD that exists only as a
// prediction. It calls the server's own libraries, in the server's order.
package customresource

import (
	"fmt"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// Schema is one served version of a CRD. Several goroutines may use it at once.
type Schema struct {
	kind         schema.GroupVersionKind
	subresources apiextensionsv1.CustomResourceSubresources
	// preserveUnknownFields turns pruning off. Only a CRD that was created through the v1beta1 API can have it.
	preserveUnknownFields bool
	structural            *structuralschema.Structural
	openAPI               validation.SchemaValidator
	// These two are slow to build for a large CRD, so they are built on first use. rules returns nil if there are none.
	rules         func() *cel.Validator
	typeConverter func() (managedfields.TypeConverter, error)
}

// Parse reads one served version of a CRD (apiextensions.k8s.io/v1, as unstructured content).
func Parse(crd map[string]any, version string) (*Schema, error) {
	text, err := json.Marshal(crd)
	var definition apiextensionsv1.CustomResourceDefinition
	if err == nil {
		err = json.Unmarshal(text, &definition)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the CustomResourceDefinition: %w", err)
	}
	spec := definition.Spec
	index := slices.IndexFunc(spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name == version && v.Served
	})
	if index < 0 {
		return nil, fmt.Errorf("CustomResourceDefinition %q does not serve version %q", definition.Name, version)
	}
	s := &Schema{
		kind:                  schema.GroupVersionKind{Group: spec.Group, Version: version, Kind: spec.Names.Kind},
		preserveUnknownFields: spec.PreserveUnknownFields,
	}
	if subresources := spec.Versions[index].Subresources; subresources != nil {
		s.subresources = *subresources
	}
	path := field.NewPath("spec", "versions").Index(index).Child("schema", "openAPIV3Schema")
	if err := s.load(path, spec.Versions[index].Schema); err != nil {
		return nil, fmt.Errorf("CustomResourceDefinition %q is invalid: %w", definition.Name, err)
	}
	return s, nil
}

// load builds the validators from a version's schema, which is at path in the CRD.
func (s *Schema) load(path *field.Path, source *apiextensionsv1.CustomResourceValidation) error {
	var props apiextensions.JSONSchemaProps
	if source != nil && source.OpenAPIV3Schema != nil {
		err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(source.OpenAPIV3Schema, &props, nil)
		if err != nil {
			return err
		}
	} else if !s.preserveUnknownFields {
		return field.Required(path, "")
	}
	structural, err := structuralschema.NewStructural(&props)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if !s.preserveUnknownFields {
		if errs := structuralschema.ValidateStructural(path, structural); len(errs) > 0 {
			return errs.ToAggregate()
		}
		if err := defaulting.PruneDefaults(structural); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	s.structural = structural
	s.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(structural, true, celconfig.PerCallLimit) })
	s.typeConverter = sync.OnceValues(s.newTypeConverter)
	s.openAPI, _, err = validation.NewSchemaValidator(&props)
	return err
}

// HasStatus reports whether the version has the status subresource. Admit then drops status on create and keeps old's on
// update.
func (s *Schema) HasStatus() bool {
	return s.subresources.Status != nil
}
