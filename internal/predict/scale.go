package predict

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
)

// Scaled predicts that an object's replica count is set through its scale subresource.
func (o *Overlay) Scaled(resource cluster.Resource, namespace, name string, replicas int64) {
	if !o.isActive() {
		return
	}
	c := &call{
		key:     key{resource: resource.GroupResource(), namespace: namespace, name: name},
		version: resource.Version,
		request: (&http.Request{}).WithContext(o.task),
	}
	object, err := o.current(c)
	if err != nil {
		return // A role may cover only the subresource, and then no task reads the object.
	}
	if unstructured.SetNestedField(object.Object, replicas, o.replicasPath(c)...) == nil {
		o.Updated(c.resource, object)
	}
}

// replicasPath returns where the objects of a call's kind keep the count that their scale subresource shows.
func (o *Overlay) replicasPath(c *call) []string {
	path := nested.Text(servedVersion(o.schemaOf(c).crd, c.version), "subresources", "scale", "specReplicasPath")
	return strings.Split(strings.TrimPrefix(cmp.Or(path, ".spec.replicas"), "."), ".")
}

// scaleOf returns an object's scale subresource.
func (o *Overlay) scaleOf(c *call, object *unstructured.Unstructured) *unstructured.Unstructured {
	scale := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "autoscaling/v1",
		"kind":       "Scale",
		"spec":       map[string]any{"replicas": nested.Number(object.Object, o.replicasPath(c)...)},
		"status":     map[string]any{"replicas": nested.Number(object.Object, "status", "replicas")},
	}}
	scale.SetName(object.GetName())
	scale.SetNamespace(object.GetNamespace())
	scale.SetUID(object.GetUID())
	scale.SetResourceVersion(object.GetResourceVersion())
	scale.SetCreationTimestamp(object.GetCreationTimestamp())
	return scale
}

// simulateScale returns the Scale that a write to an object's scale subresource would leave.
func (o *Overlay) simulateScale(c *call, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	scale := o.scaleOf(c, object)
	original, err := json.Marshal(scale.Object)
	if err != nil {
		return nil, err
	}
	// A Scale has one field to write, so every other kind of write comes to a merge.
	patch := jsonpatch.MergePatch
	if types.PatchType(c.request.Header.Get("Content-Type")) == types.JSONPatchType {
		patch = applyJSONPatch
	}
	patched, err := patch(original, c.body)
	if err != nil {
		return nil, asStatusError(err)
	}
	written, err := decodeObject(patched)
	if err != nil {
		return nil, err
	}
	replicas, _, err := unstructured.NestedInt64(written.Object, "spec", "replicas")
	if err != nil || replicas < 0 {
		cause := field.Invalid(field.NewPath("spec", "replicas"), nested.Value(written.Object, "spec", "replicas"),
			"must be greater than or equal to 0")
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: "autoscaling", Kind: "Scale"}, c.name, field.ErrorList{cause})
	}
	scale.Object["spec"] = map[string]any{"replicas": replicas}
	scaled := object.DeepCopy()
	_ = unstructured.SetNestedField(scaled.Object, replicas, o.replicasPath(c)...) // The object's schema has a number there.
	return scale, o.admitSubresource(c, object, scaled)
}
