package helm

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"kubeplay/internal/base/nested"
)

// updatedCRD returns a live CRD with the spec of the chart's definition, and with its labels and annotations.
// It keeps what others have added: metadata, and a conversion webhook that an operator has set up or completed.
func updatedCRD(live, definition Object) Object {
	updated := withSpec(live, definition.Object["spec"]).DeepCopy()
	writers := writersOf(live)
	updated.SetLabels(writers.merge(live, "labels", live.GetLabels(), definition.GetLabels()))
	updated.SetAnnotations(writers.merge(live, "annotations", live.GetAnnotations(), definition.GetAnnotations()))

	keep := func(path ...string) {
		if value := nested.Value(live.Object, path...); value != nil {
			_ = unstructured.SetNestedField(updated.Object, value, path...) // The server reports a spec that is no mapping.
		}
	}
	if nested.Value(updated.Object, "spec", "conversion") == nil && writers.isInjected("spec", "conversion", "webhook") {
		unstructured.RemoveNestedField(updated.Object, "spec", "conversion")
		keep("spec", "conversion")
	}
	clientConfig := []string{"spec", "conversion", "webhook", "clientConfig"}
	// A file in crds cannot know its release's certificate, name or namespace, so an operator or a hook fills them in.
	for _, field := range [][]string{{"caBundle"}, {"service", "name"}, {"service", "namespace"}} {
		path := slices.Concat(clientConfig, field)
		hasParent := nested.Value(updated.Object, path[:len(path)-1]...) != nil
		if hasParent && (isBlank(nested.Value(updated.Object, path...)) || writers.isInjected(path...)) {
			keep(path...)
		}
	}
	return updated
}

// withSpec returns a shallow copy of a CRD with another spec.
func withSpec(crd Object, spec any) Object {
	copied := &unstructured.Unstructured{Object: maps.Clone(crd.Object)}
	copied.Object["spec"] = spec
	return copied
}

// crdWriters holds the fields that each field manager of a CRD owns.
type crdWriters []crdWriter

type crdWriter struct {
	manager string
	fields  map[string]any
}

func writersOf(crd Object) (writers crdWriters) {
	for _, entry := range crd.GetManagedFields() {
		writer := crdWriter{manager: entry.Manager}
		if entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &writer.fields) == nil {
			writers = append(writers, writer)
		}
	}
	return writers
}

func (w crdWriter) owns(path ...string) bool {
	return nested.Value(w.fields, mapped(path, func(name string) string { return "f:" + name })...) != nil
}

// ownedOnlyBy reports whether a field has an owner, and accept holds for each of its owners.
func (w crdWriters) ownedOnlyBy(accept func(crdWriter) bool, path ...string) bool {
	owners := slices.DeleteFunc(slices.Clone(w), func(writer crdWriter) bool { return !writer.owns(path...) })
	return len(owners) > 0 && !slices.ContainsFunc(owners, func(owner crdWriter) bool { return !accept(owner) })
}

// isInjected reports whether a field was set by a controller, and not by Helm or another tool that wrote the whole definition.
func (w crdWriters) isInjected(path ...string) bool {
	return w.ownedOnlyBy(func(writer crdWriter) bool {
		return writer.manager != kube.ManagedFieldsManager && !writer.owns("spec", "group") && !writer.owns("spec", "versions")
	}, path...)
}

// merge returns the live labels or annotations with the desired ones, and without those that an earlier chart has set.
// It removes none from a CRD that a release's templates have made, and never the policy that keeps Helm from deleting a CRD.
func (w crdWriters) merge(crd Object, field string, live, desired map[string]string) map[string]string {
	isHelm := func(writer crdWriter) bool { return writer.manager == kube.ManagedFieldsManager }
	if ownerOf(crd) == (types.NamespacedName{}) {
		maps.DeleteFunc(live, func(key, _ string) bool {
			return key != crdSourceAnnotation && key != kube.ResourcePolicyAnno && w.ownedOnlyBy(isHelm, "metadata", field, key)
		})
	}
	if len(live)+len(desired) == 0 {
		return nil
	}
	return labels.Merge(live, desired)
}

// sameCRD reports whether two CRDs have the same labels, annotations and spec.
func sameCRD(a, b Object) bool {
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) && sameSpec(a, b)
}

// sameSpec reports whether the server would store two CRDs with the same spec.
func sameSpec(a, b Object) bool {
	first, second := as[map[string]any](a.Object["spec"]), as[map[string]any](b.Object["spec"])
	// The versions hold the schemas, which can take megabytes. They are mostly equal as they are, and then need no conversion.
	if reflect.DeepEqual(first["versions"], second["versions"]) {
		first, second = maps.Clone(first), maps.Clone(second)
		delete(first, "versions")
		delete(second, "versions")
	}
	return nested.SameJSON(storedSpec(first), storedSpec(second))
}

// storedSpec returns a CRD's spec after the server's defaults and conversions. A malformed one is returned as it is.
func storedSpec(given map[string]any) any {
	var spec, stored apiextensionsv1.CustomResourceDefinitionSpec
	text, err := json.Marshal(given)
	if err != nil || utiljson.Unmarshal(text, &spec) != nil {
		return given
	}
	whole := apiextensionsv1.CustomResourceDefinition{Spec: spec}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&whole)
	var internal apiextensions.CustomResourceDefinitionSpec
	err = apiextensionsv1.Convert_v1_CustomResourceDefinitionSpec_To_apiextensions_CustomResourceDefinitionSpec(&whole.Spec, &internal, nil)
	if err != nil {
		return given
	}
	err = apiextensionsv1.Convert_apiextensions_CustomResourceDefinitionSpec_To_v1_CustomResourceDefinitionSpec(&internal, &stored, nil)
	if err != nil {
		return given
	}
	return stored
}
