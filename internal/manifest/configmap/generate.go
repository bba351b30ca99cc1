package configmap

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	// Alphanumerics is the default alphabet of a generated value. It is safe in a URL, a shell command and a connection string.
	Alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	maxLength     = 4096
)

// Generate adds a key whose value is length characters, drawn uniformly at random from characters.
// It returns an error if the key is invalid or already has a value.
func (v Values) Generate(key string, length int64, characters string) error {
	alphabet := slices.Compact(slices.Sorted(slices.Values([]rune(characters))))
	_, taken := v[key]
	switch problems := validation.IsConfigMapKey(key); {
	case len(problems) > 0:
		return fmt.Errorf("it is not a valid key: %s", strings.Join(problems, "; "))
	case taken:
		return errors.New("another option gives that key a value; leave one of them out")
	case length < 1 || length > maxLength:
		return fmt.Errorf("length must be from 1 to %d", maxLength)
	case len(alphabet) < 2:
		return errors.New("characters must hold at least two different ones")
	}
	drawn := make([]rune, length)
	for i := range drawn {
		index, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return err
		}
		drawn[i] = alphabet[index.Int64()]
	}
	v[key] = []byte(string(drawn))
	return nil
}

// KeepValue copies the live Secret's value for the key into desired, if it has one.
func KeepValue(desired, live *unstructured.Unstructured, key string) {
	if value, has := entries(live, "data")[key]; has {
		setEntry(desired, "data", key, value)
	}
}
