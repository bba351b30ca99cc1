package configmap

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Checksum returns a digest of the keys and values of a ConfigMap or Secret, as the server has returned it.
// It starts with letters, so that YAML never reads it as a number, and it is a valid label value.
//
// A Secret's digest is keyed with its UID. Those who can read a pod's annotations but not the Secret lack that key, so they
// cannot test guesses of a value. Users' pods restart if the digest changes, so its construction must stay as it is.
func Checksum(object *unstructured.Unstructured) (string, error) {
	values, err := valuesOf(object)
	if err != nil {
		return "", err
	}
	var key string
	if object.GetKind() == "Secret" {
		key = string(object.GetUID())
		if key == "" { // A dry run that the server could not try has no UID. The real one will be random too.
			key = rand.Text()
		}
	}
	digest := hmac.New(sha256.New, []byte(key))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		_, _ = fmt.Fprintf(digest, "%d:%s%d:%s", len(name), name, len(values[name]), values[name]) // A hash returns no error.
	}
	return fmt.Sprintf("sum-%x", digest.Sum(nil)[:16]), nil
}

// valuesOf returns the decoded values of a ConfigMap or Secret. It is the reverse of Fill.
func valuesOf(object *unstructured.Unstructured) (Values, error) {
	values := Values{}
	for _, field := range Fields {
		for key, value := range entries(object, field) {
			text, _ := value.(string)
			if field == "data" && object.GetKind() != "Secret" {
				values[key] = []byte(text)
				continue
			}
			decoded, err := base64.StdEncoding.DecodeString(text)
			if err != nil {
				return nil, fmt.Errorf("the server returned a value for the key %q that is not base64: %w", key, err)
			}
			values[key] = decoded
		}
	}
	return values, nil
}
