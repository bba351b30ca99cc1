// Package sops detects values that SOPS has encrypted, so that ciphertext never replaces live data.
package sops

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

var (
	ciphertext = regexp.MustCompile(`ENC\[AES256_GCM,data:[A-Za-z0-9+/=]*,iv:[A-Za-z0-9+/=]+,tag:`)
	// checksum matches the metadata that a whole encrypted file has, in YAML, JSON, dotenv or INI.
	checksum = regexp.MustCompile(`(\b|_)mac"?\s*[:=]\s*"?ENC\[AES256_GCM,`)
)

// HasCiphertext reports whether a text holds an encrypted value.
func HasCiphertext(text string) bool { return ciphertext.MatchString(text) }

// Check returns an error that names the first encrypted value below value.
func Check(value any) error { return check(value, HasCiphertext) }

// CheckIdentity is Check for only the fields that name an object.
func CheckIdentity(object *unstructured.Unstructured) error {
	return Check(map[string]any{
		"apiVersion": object.GetAPIVersion(), "kind": object.GetKind(),
		"metadata": map[string]any{"name": object.GetName(), "namespace": object.GetNamespace()},
	})
}

// CheckObject returns an error if writing the object would store ciphertext in place of a value.
//
// Two things are meant to be decrypted in the cluster, and pass: an object of a kind such as SopsSecret, and a whole
// encrypted file that is embedded in anything but a Secret.
func CheckObject(object *unstructured.Unstructured) error {
	if err := CheckIdentity(object); err != nil {
		return err
	}
	switch kind := strings.ToLower(object.GetKind()); {
	case strings.Contains(kind, "sops"):
		return nil
	case kind == "secret" || kind == "secrets":
		return check(object.Object, func(text string) bool {
			decoded, _ := base64.StdEncoding.DecodeString(text)
			return HasCiphertext(text) || ciphertext.Match(decoded)
		})
	}
	if HasCiphertext(nested.Text(object.Object, "sops", "mac")) {
		return Error("the manifest")
	}
	return check(object.Object, func(text string) bool { return HasCiphertext(text) && !checksum.MatchString(text) })
}

// check returns an error that names the first string below value for which isEncrypted is true.
func check(value any, isEncrypted func(string) bool) error {
	if path, found := find(value, isEncrypted); found {
		return Error(strings.TrimPrefix(path, "."))
	}
	return nil
}

// Error returns the error that says that a field or a file is encrypted with SOPS.
func Error(what string) error {
	return fmt.Errorf("%s is encrypted with SOPS, so nothing was written. "+
		"Decrypt it first, for example with the lookup community.sops.sops", what)
}

// find returns the path to the first string that matches, such as .spec.items[0]. It visits keys in sorted order.
func find(value any, matches func(string) bool) (path string, found bool) {
	switch value := value.(type) {
	case string:
		return "", matches(value)
	case []any:
		for i, item := range value {
			if below, found := find(item, matches); found {
				return fmt.Sprintf("[%d]%s", i, below), true
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if below, found := find(value[key], matches); found {
				return "." + key + below, true
			}
		}
	}
	return "", false
}
