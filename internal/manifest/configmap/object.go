package configmap

import (
	"bytes"
	"encoding/base64"
	"maps"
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

// WithStringData returns a Secret with stringData for those of its values that are text, and any other object as it is.
func WithStringData(object map[string]any) map[string]any {
	if object["kind"] != "Secret" || object["apiVersion"] != "v1" {
		return object
	}
	texts := map[string]any{}
	for key, value := range entries(&unstructured.Unstructured{Object: object}, "data") {
		encoded, _ := value.(string)
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil && utf8.Valid(decoded) && !bytes.Contains(decoded, []byte{0}) {
			texts[key] = string(decoded)
		}
	}
	object = maps.Clone(object)
	object["stringData"] = texts
	return object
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
