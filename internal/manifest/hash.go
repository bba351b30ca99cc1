package manifest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// noWords swaps the hex digits that could spell a word, as kubectl does.
var noWords = strings.NewReplacer("0", "g", "1", "h", "3", "k", "a", "m", "e", "t")

// HashedName gives NAME-HASH for a ConfigMap or Secret. Workloads already refer to names made by
// kubernetes.core, so the hash covers what that one does: kind, name, data and a Secret's type.
func HashedName(obj *unstructured.Unstructured) (string, error) {
	kind, name := obj.GetKind(), obj.GetName()
	keys := []string{"data"}
	switch {
	case kind == "Secret":
		keys = append(keys, "type")
	case kind != "ConfigMap":
		return "", fmt.Errorf("only a ConfigMap or a Secret has a hashed name, not kind %q", kind)
	}
	if name == "" {
		return "", fmt.Errorf("a %s needs metadata.name to have a hashed name", kind)
	}
	hashed := map[string]any{"kind": kind, "name": name}
	for _, key := range keys {
		value, present := obj.Object[key]
		if !present {
			value = ""
		}
		hashed[key] = value
	}
	text, err := asciiJSON(hashed)
	if err != nil {
		return "", fmt.Errorf("%s %q: %w", kind, name, err)
	}
	sum := sha256.Sum256(text)
	return name + "-" + noWords.Replace(hex.EncodeToString(sum[:5])), nil
}

// asciiJSON writes compact JSON with sorted keys as Python does: <, > and & plain, all past ASCII escaped.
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
