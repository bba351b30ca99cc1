package predict

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"
)

// edit returns what the body of a replace or a patch makes of an object, before defaults and validation.
// current is nil for a server-side apply that creates the object.
func (o *Overlay) edit(c *call, current *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if c.request.Method == http.MethodPut {
		return decodeObject(c.body)
	}
	patchType := types.PatchType(c.request.Header.Get("Content-Type"))
	if patchType == types.ApplyPatchType {
		return o.serverSideApply(c, current)
	}
	original, err := json.Marshal(current.Object)
	if err != nil {
		return nil, err
	}
	var patched []byte
	switch patchType {
	case types.JSONPatchType:
		patched, err = applyJSONPatch(original, c.body)
	case types.StrategicMergePatchType:
		patched, err = o.strategicMerge(c, current.GroupVersionKind(), original)
	default:
		patched, err = jsonpatch.MergePatch(original, c.body)
	}
	if err != nil {
		return nil, asStatusError(err)
	}
	return decodeObject(patched)
}

// asStatusError returns the error of a patch that cannot be applied as the server's response.
func asStatusError(err error) error {
	if _, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		return err
	}
	failure := apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", "", 0, false)
	failure.ErrStatus.Message = err.Error()
	return failure
}

func applyJSONPatch(original, operations []byte) ([]byte, error) {
	patch, err := jsonpatch.DecodePatch(operations)
	if err != nil {
		return nil, err
	}
	return patch.Apply(original)
}

// strategicMerge applies the call's strategic merge patch. As on the server, a custom resource does not take one.
func (o *Overlay) strategicMerge(c *call, kind schema.GroupVersionKind, original []byte) ([]byte, error) {
	rules := o.schemaOf(c).mergeRules(kind)
	if rules == nil {
		failure := apierrors.NewGenericServerResponse(http.StatusUnsupportedMediaType, "", c.resource, c.name, "", 0, false)
		failure.ErrStatus.Message = "the body of the request was in an unknown format - accepted media types include: " +
			"application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml"
		return nil, failure
	}
	return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(original, c.body, rules)
}

// serverSideApply merges the call's body into an object, with the server's own library. It fails on a conflict of ownership.
func (o *Overlay) serverSideApply(c *call, current *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	body, err := yaml.YAMLToJSON(c.body)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	applied, err := decodeObject(body)
	if err != nil {
		return nil, err
	}
	manager, err := o.fieldManager(c, applied.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	merged, err := manager.Apply(orEmpty(current, applied), applied, c.query.Get("fieldManager"), c.query.Get("force") == "true")
	if err != nil {
		return nil, asStatusError(err)
	}
	return merged.(*unstructured.Unstructured), nil
}

// trackUpdate records in an object's managedFields who changed which fields since previous, which is nil for a create.
func (o *Overlay) trackUpdate(c *call, previous, object *unstructured.Unstructured) {
	object.SetManagedFields(nil) // The library then starts from those of the previous version.
	manager, err := o.fieldManager(c, object.GroupVersionKind())
	if err != nil {
		return // As on the server, a write does not fail for its bookkeeping.
	}
	tracked := manager.UpdateNoErrors(orEmpty(previous, object), object.DeepCopy(), cmp.Or(c.query.Get("fieldManager"), "kubeplay"))
	object.SetManagedFields(tracked.(*unstructured.Unstructured).GetManagedFields())
}

// orEmpty returns a copy of an object, or if that is nil, an empty object of the same kind as another.
func orEmpty(object, ofKind *unstructured.Unstructured) *unstructured.Unstructured {
	if object != nil {
		return object.DeepCopy()
	}
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(ofKind.GroupVersionKind())
	return empty
}

// fieldManager returns the keeper of managedFields for a kind.
func (o *Overlay) fieldManager(c *call, kind schema.GroupVersionKind) (*managedfields.FieldManager, error) {
	converter := o.schemaOf(c).typeConverter()
	var plain untyped
	return managedfields.NewDefaultCRDFieldManager(converter, plain, plain, plain, kind, kind.GroupVersion(), c.subresource, nil)
}

// untyped gives a FieldManager what it needs for unstructured objects: no defaults, and the same fields in every version.
type untyped struct{}

func (untyped) Default(runtime.Object) {}

func (untyped) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, nil
}

func (untyped) ConvertToVersion(object runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return object, nil
}

func (untyped) Convert(in, _, _ any) error { return fmt.Errorf("cannot convert a %T", in) }

func (untyped) ConvertFieldLabel(_ schema.GroupVersionKind, label, value string) (string, string, error) {
	return label, value, nil
}
