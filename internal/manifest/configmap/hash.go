package configmap

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"unicode/utf16"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// hashEncoding replaces the hex digits that could spell a word, as kubectl does.
var hashEncoding = strings.NewReplacer("0", "g", "1", "h", "3", "k", "a", "m", "e", "t")

// HashedName returns NAME-HASH for a ConfigMap or Secret. Workloads already refer to names made by kubernetes.core, so the hash
// covers the same fields as there: kind, name, data and a Secret's type.
func HashedName(obj *unstructured.Unstructured) (string, error) {
	switch {
	case !isHashable(obj):
		return "", fmt.Errorf("only a ConfigMap or a Secret has a hashed name, not kind %q", obj.GetKind())
	case obj.GetName() == "":
		return "", fmt.Errorf("a %s needs metadata.name to have a hashed name", obj.GetKind())
	}
	return withHash(obj, "name", obj.GetName())
}

// AppendHash adds the hash to the name of a ConfigMap or Secret, or else to its generateName.
// It leaves other kinds alone.
func AppendHash(obj *unstructured.Unstructured) error {
	key := "name"
	name := obj.GetName()
	rename := obj.SetName
	if name == "" {
		key = "generateName"
		name = obj.GetGenerateName()
		rename = obj.SetGenerateName
	}
	if name == "" || !isHashable(obj) {
		return nil
	}
	hashed, err := withHash(obj, key, name)
	if err == nil {
		rename(hashed)
	}
	return err
}

func isHashable(obj *unstructured.Unstructured) bool {
	return obj.GetKind() == "ConfigMap" || obj.GetKind() == "Secret"
}

// withHash returns name with the object's hash appended. nameKey is the key under which the name is hashed: name or
// generateName.
func withHash(obj *unstructured.Unstructured, nameKey, name string) (string, error) {
	keys := []string{"data", "kind", nameKey}
	if obj.GetKind() == "Secret" {
		keys = append(keys, "type")
	}
	fields := map[string]any{"data": "", "type": ""}
	maps.Copy(fields, obj.Object)
	fields[nameKey] = name
	members := make([]string, len(keys))
	for i, key := range keys {
		value, err := asciiJSON(fields[key])
		if err != nil {
			return "", fmt.Errorf("%s %q: %w", obj.GetKind(), name, err)
		}
		members[i] = fmt.Sprintf("%q:%s", key, value)
	}
	sum := sha256.Sum256([]byte("{" + strings.Join(members, ",") + "}"))
	return name + "-" + hashEncoding.Replace(hex.EncodeToString(sum[:5])), nil
}

// asciiJSON encodes a value as compact JSON with sorted keys, as Python does: <, > and & are not escaped, and non-ASCII is.
func asciiJSON(value any) ([]byte, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	var escaped bytes.Buffer
	for _, char := range strings.TrimSuffix(encoded.String(), "\n") {
		if char <= '~' {
			escaped.WriteRune(char)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.Bytes(), nil
}
