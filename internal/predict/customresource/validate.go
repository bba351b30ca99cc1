package customresource

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

// validate returns what is wrong with a decoded object. stored is nil for a create. An update is ratcheted: a value that
// it leaves unchanged may stay invalid.
//
// It follows the strategy in k8s.io/apiextensions-apiserver/pkg/registry/customresource, which cannot be imported without
// the server's storage layer.
func (s *Schema) validate(ctx context.Context, object *unstructured.Unstructured, stored map[string]any) field.ErrorList {
	errs := s.validateKind(object)
	if len(errs) > 0 {
		return errs
	}
	content := object.Object
	var oldSelf any // A nil map in an interface would count as an old object.
	var ruleOptions []cel.Option
	if stored == nil {
		errs = validation.ValidateCustomResource(nil, content, s.openAPI)
	} else {
		correlated := common.NewCorrelatedObject(content, stored, &model.Structural{Structural: s.structural})
		errs = validation.ValidateCustomResourceUpdate(nil, content, stored, s.openAPI, validation.WithRatcheting(correlated))
		oldSelf = stored
		ruleOptions = []cel.Option{cel.WithRatcheting(correlated)}
	}
	errs = append(errs, s.validateReplicas(content)...)
	errs = append(errs, objectmeta.Validate(ctx, nil, content, s.structural, false)...)
	if len(listtype.ValidateListSetsAndMaps(nil, s.structural, stored)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, content)...)
	}
	rules := s.rules()
	if rules == nil {
		return errs
	}
	if slices.ContainsFunc(errs, blocksRules) {
		return append(errs, field.Invalid(nil, nil,
			"some validation rules were not checked because the object was invalid; correct the existing errors to complete validation"))
	}
	ruleErrs, _ := rules.Validate(ctx, nil, s.structural, content, oldSelf, celconfig.RuntimeCELCostBudget, ruleOptions...)
	return append(errs, ruleErrs...)
}

// validateKind checks that object is of the schema's kind and version.
func (s *Schema) validateKind(object *unstructured.Unstructured) field.ErrorList {
	var errs field.ErrorList
	if object.GetKind() != s.kind.Kind {
		errs = append(errs, field.Invalid(field.NewPath("kind"), object.GetKind(), "must be "+s.kind.Kind))
	}
	if apiVersion := s.kind.GroupVersion().String(); object.GetAPIVersion() != apiVersion {
		errs = append(errs, field.Invalid(field.NewPath("apiVersion"), object.GetAPIVersion(), "must be "+apiVersion))
	}
	return errs
}

// validateReplicas checks the two counts that the scale subresource reads.
func (s *Schema) validateReplicas(content map[string]any) field.ErrorList {
	scale := s.subresources.Scale
	if scale == nil {
		return nil
	}
	var errs field.ErrorList
	for _, path := range []string{scale.SpecReplicasPath, scale.StatusReplicasPath} {
		replicas, _, err := unstructured.NestedInt64(content, strings.Split(strings.TrimPrefix(path, "."), ".")...)
		switch {
		case err != nil:
			errs = append(errs, field.Invalid(field.NewPath(path), replicas, err.Error()))
		case replicas < 0:
			errs = append(errs, field.Invalid(field.NewPath(path), replicas, "should be a non-negative integer"))
		case replicas > math.MaxInt32:
			errs = append(errs, field.Invalid(field.NewPath(path), replicas, fmt.Sprint("should be less than or equal to ", math.MaxInt32)))
		}
	}
	return errs
}

// blocksRules reports whether err breaks what CEL rules assume of the object's types and sizes.
func blocksRules(err *field.Error) bool {
	switch err.Type {
	case field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid:
		return true
	default:
		return false
	}
}
