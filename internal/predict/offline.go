package predict

import (
	"encoding/base64"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
)

// This file holds the checks for an object that the server cannot try.

// admitCustom prunes, defaults and validates a custom resource by a predicted CRD.
func admitCustom(c *call, kind *kindSchema, previous, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	predicted, err := kind.predicted()
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the predicted CRD %s cannot be used: %v", c.crdKey().name, err))
	}
	if err := checkMetadata(c, object, validation.NameIsDNSSubdomain); err != nil {
		return nil, err
	}
	unknown, err := predicted.Admit(c.context(), object, previous)
	for i, name := range unknown {
		unknown[i] = fmt.Sprintf("unknown field %q", name)
	}
	if len(unknown) > 0 && c.query.Get("fieldValidation") == metav1.FieldValidationStrict {
		return nil, apierrors.NewBadRequest("strict decoding error: " + strings.Join(unknown, ", "))
	}
	for _, warning := range unknown {
		notice.Warn(c.context(), "%s", warning)
	}
	return object, err
}

// admitSubresource prunes and validates a custom resource after a write to its status or scale. It passes any other kind.
func (o *Overlay) admitSubresource(c *call, previous, object *unstructured.Unstructured) error {
	kind := o.schemaOf(c)
	if kind.crd == nil {
		return nil
	}
	parsed, err := kind.parsed()
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("the CRD %s cannot be used: %v", c.crdKey().name, err))
	}
	return parsed.AdmitSubresource(c.context(), object, previous)
}

// admitBySchema validates an object against the schema that the server publishes. It sets no defaults.
func (o *Overlay) admitBySchema(c *call, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// Each kind has its own rule for names, and this one holds for all.
	checkName := func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
	if err := checkMetadata(c, object, checkName); err != nil {
		return nil, err
	}
	resource := c.apiResource()
	resource.Kind = object.GetKind()
	strict := c.query.Get("fieldValidation") == metav1.FieldValidationStrict
	problems, err := o.validator.Check(live(c.context()), object, resource, strict)
	if err != nil {
		return nil, err
	}
	if len(problems) > 0 {
		failure := apierrors.NewInvalid(object.GroupVersionKind().GroupKind(), object.GetName(), nil)
		failure.ErrStatus.Message = strings.Join(problems, "; ")
		return nil, failure
	}
	if c.resource == secrets {
		foldStringData(object)
	}
	return object, nil
}

// checkMetadata validates an object's name, labels and annotations.
func checkMetadata(c *call, object *unstructured.Unstructured, checkName validation.ValidateNameFunc) error {
	var metadata metav1.ObjectMeta
	given, _ := object.Object["metadata"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(given, &metadata); err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("the metadata of the %s cannot be read: %v", object.GetKind(), err))
	}
	if causes := validation.ValidateObjectMeta(&metadata, c.namespace != "", checkName, field.NewPath("metadata")); len(causes) > 0 {
		return apierrors.NewInvalid(object.GroupVersionKind().GroupKind(), object.GetName(), causes)
	}
	return nil
}

// foldStringData moves a Secret's stringData into its data, and gives it the default type.
func foldStringData(secret *unstructured.Unstructured) {
	texts, _, _ := unstructured.NestedStringMap(secret.Object, "stringData")
	for name, text := range texts {
		// The schema has shown that data is a mapping.
		_ = unstructured.SetNestedField(secret.Object, base64.StdEncoding.EncodeToString([]byte(text)), "data", name)
	}
	delete(secret.Object, "stringData")
	if nested.Text(secret.Object, "type") == "" {
		secret.Object["type"] = "Opaque"
	}
}
