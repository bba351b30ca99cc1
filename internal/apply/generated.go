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

// withGeneratedName draws the name as the server would, so that the object can be read if the answer to its create is
// lost. The name stays until the caller finds it taken.
func (it *item) withGeneratedName(wanted *unstructured.Unstructured) *unstructured.Unstructured {
	object, prefix := wanted.DeepCopy(), wanted.GetGenerateName()
	if it.generated == "" {
		it.generated = prefix[:min(len(prefix), maxPrefix)] + rand.String(suffixLength)
	}
	object.SetName(it.generated)
	return object
}
