package predict

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"

	"kubeplay/internal/base/nested"
)

// immutableFields holds, by kind, the fields that no update may change. The server would see only a create of a predicted
// object, and so cannot say.
var immutableFields = map[string][]string{
	"Deployment.apps":       {"spec.selector"},
	"ReplicaSet.apps":       {"spec.selector"},
	"DaemonSet.apps":        {"spec.selector"},
	"StatefulSet.apps":      {"spec.selector", "spec.serviceName", "spec.podManagementPolicy"},
	"Secret":                {"type"},
	"PersistentVolumeClaim": {"spec.storageClassName", "spec.accessModes", "spec.volumeMode"},

	"RoleBinding.rbac.authorization.k8s.io":         {"roleRef.kind", "roleRef.name"},
	"ClusterRoleBinding.rbac.authorization.k8s.io":  {"roleRef.name"},
	"CustomResourceDefinition.apiextensions.k8s.io": {"spec.scope", "spec.names.kind"},
	"StorageClass.storage.k8s.io":                   {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
}

// immutableTemplates holds, by kind, a field that no update may change, and that the server fills with defaults.
var immutableTemplates = map[string]string{
	"Job.batch":        "spec.template.spec.containers",
	"StatefulSet.apps": "spec.volumeClaimTemplates",
}

// checkImmutable rejects an update that gives one of the immutableFields another value, or that changes the data of an
// immutable ConfigMap or Secret. For an object that the server does not have, it also checks the immutableTemplates.
func checkImmutable(previous, object *unstructured.Unstructured, isNew bool) error {
	kind := object.GroupVersionKind().GroupKind()
	if kind.String() == "Secret" {
		object = object.DeepCopy()
		foldStringData(object)
	}
	paths := immutableFields[kind.String()]
	if kind.Group == "" && previous.Object["immutable"] == true {
		paths = append([]string{"data", "binaryData", "immutable"}, paths...)
	}
	var causes field.ErrorList
	for _, name := range paths {
		segments := strings.Split(name, ".")
		before := nested.Value(previous.Object, segments...)
		after := nested.Value(object.Object, segments...)
		// A field that is left out may get the same value by default.
		if !nested.IsEmpty(before) && !nested.IsEmpty(after) && !reflect.DeepEqual(before, after) {
			causes = append(causes, field.Forbidden(field.NewPath(name), "field is immutable"))
		}
	}
	// Newer servers let some of a suspended Job's template change.
	if name, found := immutableTemplates[kind.String()]; found && isNew && !nested.Bool(previous.Object, "spec", "suspend") {
		segments := strings.Split(name, ".")
		before := nested.Value(canonical(previous), segments...)
		after := nested.Value(canonical(object), segments...)
		if !equality.Semantic.DeepDerivative(after, before) {
			causes = append(causes, field.Forbidden(field.NewPath(name), "field is immutable"))
		}
	}
	if len(causes) > 0 {
		return apierrors.NewInvalid(kind, object.GetName(), causes)
	}
	return nil
}

// isRespelling reports whether the server would store two versions of a built-in object alike.
func isRespelling(previous, object *unstructured.Unstructured) bool {
	before := canonical(previous)
	return before != nil && reflect.DeepEqual(before, canonical(object))
}

// canonical returns the content of a built-in object as the server would write it, such as 500m for 0.5 CPUs.
// It returns nil for a malformed object.
func canonical(object *unstructured.Unstructured) map[string]any {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(withoutOwners(object), typed) != nil {
		return nil
	}
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // It has just been converted from that form.
	return content
}
