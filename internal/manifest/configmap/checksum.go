package configmap

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The parameters of a checksum. Users' pods restart if a checksum changes, so these must stay as they are.
const (
	checksumSalt  = "kubeplay checksum 1"
	checksumBytes = 16
	// secretRounds makes each guess at a Secret's values slow, as a password's hash does.
	// More people can read a pod's annotations than its Secrets.
	secretRounds = 200_000
)

// Checksum returns a digest of the keys and values of a ConfigMap or Secret, as the server has returned it.
// It starts with letters, so that YAML never reads it as a number, and it is a valid label value.
func Checksum(object *unstructured.Unstructured) (string, error) {
	values, err := valuesOf(object)
	if err != nil {
		return "", err
	}
	var content strings.Builder
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&content, "%d:%s%d:%s;", len(name), name, len(values[name]), values[name])
	}
	rounds := 1
	if object.GetKind() == "Secret" {
		rounds = secretRounds
	}
	digest, err := pbkdf2.Key(sha256.New, content.String(), []byte(checksumSalt), rounds, checksumBytes)
	return fmt.Sprintf("sum-%x", digest), err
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
