// Package testvalue makes and checks the JSON values and the errors that tests of several packages share.
package testvalue

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kubeplay/internal/base/decode"
)

// Documents decodes the YAML or JSON documents in text.
func Documents(t *testing.T, text string) []any {
	t.Helper()
	documents, err := decode.Documents(t.Context(), "app.yml", []byte(text))
	if err != nil {
		t.Fatalf("reading %q: %v", text, err)
	}
	return documents
}

// JSON returns a value as JSON, with sorted keys.
func JSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// WantError fails the test unless err contains want. It also fails if err quotes hunter2, the secret that every test uses.
func WantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	} else if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error quotes a secret: %v", err)
	}
}

// values generates JSON values that are nested at most depth levels deep.
func values(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.String().AsAny(),
		rapid.Map(rapid.Int16(), func(whole int16) any { return float64(whole) + 0.5 }),
	}
	if depth > 0 {
		choices = append(choices, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(), Mappings(depth-1).AsAny())
	}
	return rapid.OneOf(choices...)
}

// Mappings generates non-empty mappings of JSON values, whose keys include some that YAML treats specially.
func Mappings(depth int) *rapid.Generator[map[string]any] {
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "0", "on", "<<", "x.io/é"}), values(depth), 1, 4)
}
