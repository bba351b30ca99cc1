package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
)

// The server's own measures for a generated name.
const (
	maxPrefix    = 58
	suffixLength = 5
)

// GenerateName draws a name as the server would. It fits a label's value.
func GenerateName(prefix string) string {
	return prefix[:min(len(prefix), maxPrefix)] + rand.String(suffixLength)
}

// withGeneratedName draws the name itself, so that the object can be read if the answer to its create is
// lost. The name stays until the caller finds it taken.
func (it *Item) withGeneratedName(wanted *unstructured.Unstructured) *unstructured.Unstructured {
	object := wanted.DeepCopy()
	if it.generated == "" {
		it.generated = GenerateName(wanted.GetGenerateName())
	}
	object.SetName(it.generated)
	return object
}
