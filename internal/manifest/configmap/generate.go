package configmap

import (
	"crypto/rand"
	"encoding/base64"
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

// Generator draws the value of one key of a Secret, and decides whether the live Secret's value stays.
type Generator struct {
	Key        string
	Length     int64
	Characters string
	// Rotate asks for a new value in place of the one that Retire finds.
	Rotate bool

	// retired is the value to replace, in base64. It is nil if there is none.
	retired any
}

// Generate adds the generator's key with a random value. It returns an error if the key is invalid or already has a value.
func (v Values) Generate(g *Generator) error {
	_, taken := v[g.Key]
	switch problems := validation.IsConfigMapKey(g.Key); {
	case len(problems) > 0:
		return fmt.Errorf("it is not a valid key: %s", strings.Join(problems, "; "))
	case taken:
		return errors.New("another option gives that key a value; leave one of them out")
	case g.Length < 1 || g.Length > maxLength:
		return fmt.Errorf("length must be from 1 to %d", maxLength)
	case len(g.alphabet()) < 2:
		return errors.New("characters must hold at least two different ones")
	}
	v[g.Key] = g.draw()
	return nil
}

// Retire marks the live Secret's value as the one to replace, if the generator rotates. It makes sure that desired has another
// value, since a short one may be drawn again by chance. Call it once, before the first write. live may be nil.
func (g *Generator) Retire(desired, live *unstructured.Unstructured) {
	if !g.Rotate || live == nil {
		return
	}
	g.retired = entries(live, "data")[g.Key]
	for entries(desired, "data")[g.Key] == g.retired {
		setEntry(desired, "data", g.Key, base64.StdEncoding.EncodeToString(g.draw()))
	}
}

// KeepLive copies the live Secret's value into desired, unless it has none or has the retired one. So a write that is sent
// again does not rotate twice, whether its own first attempt or another writer has replaced the retired value.
func (g *Generator) KeepLive(desired, live *unstructured.Unstructured) {
	if value, has := entries(live, "data")[g.Key]; has && value != g.retired {
		setEntry(desired, "data", g.Key, value)
	}
}

// alphabet returns each of the generator's characters once.
func (g *Generator) alphabet() []rune {
	return slices.Compact(slices.Sorted(slices.Values([]rune(g.Characters))))
}

// draw returns Length characters, each drawn uniformly at random from the alphabet.
func (g *Generator) draw() []byte {
	alphabet := g.alphabet()
	drawn := make([]rune, g.Length)
	for i := range drawn {
		index, _ := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet)))) // This reader never returns an error.
		drawn[i] = alphabet[index.Int64()]
	}
	return []byte(string(drawn))
}
