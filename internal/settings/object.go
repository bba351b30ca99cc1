package settings

import (
	"cmp"
	"context"
	"encoding/base64"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest"
)

// Fill puts the values into a ConfigMap or Secret.
func (v Values) Fill(object *unstructured.Unstructured) {
	for key, value := range v {
		switch {
		case object.GetKind() == "Secret":
			set(object, "data", key, base64.StdEncoding.EncodeToString(value))
		case utf8.Valid(value):
			set(object, "data", key, string(value))
		default:
			set(object, "binaryData", key, base64.StdEncoding.EncodeToString(value))
		}
	}
}

// AppendHash renames the object as manifest.AppendHash does, but covers binaryData too.
func AppendHash(object *unstructured.Unstructured) error {
	hashed := object.DeepCopy()
	for key, value := range entries(object, "binaryData") {
		set(hashed, "data", "binary:"+key, value) // No real key holds a colon.
	}
	name, err := manifest.HashedName(hashed)
	if err == nil {
		object.SetName(name)
	}
	return err
}

// DropStaleKeys makes the object a patch that removes the keys which only the live object has.
// It returns the state to apply it with: such a patch must create nothing, since its nulls would become empty values.
// A replace would need no read, but would also drop the labels, owners and finalizers of others.
func DropStaleKeys(ctx context.Context, client *cluster.Client, object *unstructured.Unstructured) (apply.State, error) {
	namespace := cmp.Or(object.GetNamespace(), client.Namespace())
	if namespace == "" {
		return apply.Present, nil // The applier asks for one.
	}
	resource, err := client.Resolve(ctx, object.GetAPIVersion(), object.GetKind())
	if err != nil {
		return "", err
	}
	live, err := client.Objects(resource, namespace).Get(ctx, object.GetName(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && live.GetDeletionTimestamp() != nil:
		return apply.Present, nil
	case err != nil:
		return "", apply.Failure("retrieve requested", apply.Title(object), err, "")
	}
	state := apply.Present
	for _, field := range []string{"data", "binaryData"} {
		for key := range entries(live, field) {
			if _, wanted := entries(object, field)[key]; !wanted {
				set(object, field, key, nil)
				state = apply.Patched
			}
		}
	}
	return state, nil
}

func entries(object *unstructured.Unstructured, field string) map[string]any {
	values, _ := object.Object[field].(map[string]any)
	return values
}

func set(object *unstructured.Unstructured, field, key string, value any) {
	if entries(object, field) == nil {
		object.Object[field] = map[string]any{}
	}
	entries(object, field)[key] = value
}
