package manifest

import (
	"strings"
	"testing"
)

func TestHiddenFieldsGoWithTheParentsTheyEmpty(t *testing.T) {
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
		if got := asJSON(t, hidden.Hide(mustRead(t, test.object)[0].(map[string]any))); got != test.want {
			t.Errorf("%s less %s: got %s, want %s", test.object, test.fields, got, test.want)
		}
	}
}

func TestAMalformedHiddenFieldIsRefused(t *testing.T) {
	for field, want := range map[string]string{"a[b": "not closed", "a]": "has no '['", "a..b": "empty", "a[]": "empty"} {
		_, err := ParseHiddenFields([]string{field})
		wantError(t, err, want)
	}
}
