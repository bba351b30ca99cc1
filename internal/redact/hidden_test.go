package redact

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"kubeplay/tests/rig/testvalue"
)

func TestHideRemovesFieldsAndEmptiedParents(t *testing.T) {
	for _, test := range []struct{ object, fields, want string }{
		{"{a: {b: 1, c: 2}}", "a.b", `{"a":{"c":2}}`},
		{"{a: {b: {c: 1}}, d: {}}", "a.b.c", `{"d":{}}`},
		{"{a: {x.io/b: 1, c: 2}}", "a[x.io/b]", `{"a":{"c":2}}`},
		{"{a: [{b: 1, c: 2}, {b: 3}]}", "a[0].b", `{"a":[{"c":2},{"b":3}]}`},
		{"{a: [1, 2, 3]}", "a[0] a.1 a[0]", `{"a":[3]}`},
		{"{a: [{b: 1}, {b: 2}], c: {d: 1}}", "a[0].b c.d c.", `{"a":[{"b":2}]}`},
		{"{a: [[1]], b: {0: 1}, c: 1}", "a[0][0] b[0]", `{"c":1}`},
		{"{a: {}, b: [1], c: 1}", "a.b b[1] b[-1] b.c c.d e", `{"a":{},"b":[1],"c":1}`},
	} {
		hidden, err := ParseHiddenFields(strings.Fields(test.fields))
		if err != nil {
			t.Fatal(err)
		}
		if got := testvalue.JSON(t, hidden.Hide(testvalue.Documents(t, test.object)[0].(map[string]any))); got != test.want {
			t.Errorf("%s less %s: got %s, want %s", test.object, test.fields, got, test.want)
		}
	}
}

func TestParseHiddenFieldsRejectsMalformedPath(t *testing.T) {
	for field, want := range map[string]string{"a[b": "not closed", "a]": "has no '['", "a..b": "empty", "a[]": "empty"} {
		_, err := ParseHiddenFields([]string{field})
		testvalue.WantError(t, err, want)
	}
}

func TestHideDoesNotModifyInput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		object := testvalue.Mappings(3).Draw(t, "object")
		original := runtime.DeepCopyJSON(object)
		hidden, err := ParseHiddenFields(rapid.SliceOf(rapid.StringMatching(`[ab](\.a|\.b|\[0\]|\[x\.io/é\]){0,3}`)).Draw(t, "fields"))
		if err != nil {
			t.Fatal(err)
		}
		left := hidden.Hide(object)
		if diff := cmp.Diff(original, object); diff != "" {
			t.Fatal(diff)
		}
		if diff := cmp.Diff(original["on"], left["on"]); diff != "" {
			t.Fatalf("a field on no path changed: %s", diff)
		}
	})
}

func FuzzParseHiddenFields(f *testing.F) {
	for _, seed := range []string{"a.b", "a[b.c/d][0].e", "a[", "]", "a..b", "[]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, field string) {
		hidden, err := ParseHiddenFields([]string{field})
		if err != nil {
			testvalue.WantError(t, err, "hidden_fields: ")
		}
		for _, path := range hidden {
			if len(path) == 0 || slices.Contains(path, "") {
				t.Errorf("%q gave the path %q", field, path)
			}
		}
	})
}
