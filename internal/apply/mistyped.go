package apply

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
)

// mistypedField returns a sentence that names a field of a built-in kind whose value has the wrong type, or "". The server's
// error for such a patch does not name it.
func mistypedField(object *unstructured.Unstructured) string {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return ""
	}
	text, _ := json.Marshal(object.Object) // A failure leaves nothing to find.
	wrong, found := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(text, typed))
	if !found || wrong.Field == "" {
		return ""
	}
	// The names of embedded Go types are no part of a manifest's path.
	path := slices.DeleteFunc(strings.Split(wrong.Field, "."), func(name string) bool {
		return name != "" && unicode.IsUpper(rune(name[0]))
	})
	given, _, _ := strings.Cut(wrong.Value, " ")
	return fmt.Sprintf("The field %s has a value of the type %s, where %s is needed.", strings.Join(path, "."), given, wrong.Type.Kind())
}
