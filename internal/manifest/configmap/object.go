package configmap

import (
	"bytes"
	"encoding/base64"
	"maps"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Fields are the top-level fields of a ConfigMap or Secret that Fill writes.
var Fields = []string{"data", "binaryData"}

// Fill puts the values into a ConfigMap or Secret. A ConfigMap gets those that are not UTF-8 in binaryData.
func (v Values) Fill(object *unstructured.Unstructured) {
	for key, value := range v {
		switch {
		case object.GetKind() == "Secret":
			setEntry(object, "data", key, base64.StdEncoding.EncodeToString(value))
		case utf8.Valid(value):
			setEntry(object, "data", key, string(value))
		default:
			setEntry(object, "binaryData", key, base64.StdEncoding.EncodeToString(value))
		}
	}
}

// WithStringData returns a copy of a Secret whose stringData holds its text values, decoded. It returns any other object
// unchanged.
func WithStringData(object map[string]any) map[string]any {
	if object["kind"] != "Secret" || object["apiVersion"] != "v1" {
		return object
	}
	texts := map[string]any{}
	for key, value := range entries(&unstructured.Unstructured{Object: object}, "data") {
		encoded, _ := value.(string)
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		if err == nil && utf8.Valid(decoded) && !bytes.Contains(decoded, []byte{0}) {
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
		setEntry(hashed, "data", "binary:"+key, value) // No real key holds a colon.
	}
	name, err := HashedName(hashed)
	if err == nil {
		object.SetName(name)
	}
	return err
}

// entries returns the mapping in a top-level field such as data, or nil.
func entries(object *unstructured.Unstructured, field string) map[string]any {
	values, _ := object.Object[field].(map[string]any)
	return values
}

// setEntry sets a key of the mapping in a top-level field, and creates the mapping if needed.
func setEntry(object *unstructured.Unstructured, field, key string, value any) {
	if entries(object, field) == nil {
		object.Object[field] = map[string]any{}
	}
	entries(object, field)[key] = value
}
