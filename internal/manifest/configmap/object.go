package configmap

import (
	"encoding/base64"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Fields are those that hold the values.
var Fields = []string{"data", "binaryData"}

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

// AppendFullHash renames the object as AppendHash does, but covers binaryData too.
func AppendFullHash(object *unstructured.Unstructured) error {
	hashed := object.DeepCopy()
	for key, value := range entries(object, "binaryData") {
		set(hashed, "data", "binary:"+key, value) // No real key holds a colon.
	}
	name, err := HashedName(hashed)
	if err == nil {
		object.SetName(name)
	}
	return err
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
