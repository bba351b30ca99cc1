package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
)

// The lengths of a generated name's parts, as on the server.
const (
	maxPrefix    = 58
	suffixLength = 5
)

// GenerateName returns the prefix with a random suffix, as the server does for generateName. The result fits a label's
// value.
func GenerateName(prefix string) string {
	return prefix[:min(len(prefix), maxPrefix)] + rand.String(suffixLength)
}

// withGeneratedName returns a copy of the object with a name generated from its generateName. The server is not left to
// choose it, so that the object can be read if the response to its create is lost. Retries keep the name until it turns out
// to be taken.
func (it *Item) withGeneratedName(desired *unstructured.Unstructured) *unstructured.Unstructured {
	object := desired.DeepCopy()
	if it.generatedName == "" {
		it.generatedName = GenerateName(desired.GetGenerateName())
	}
	object.SetName(it.generatedName)
	return object
}
