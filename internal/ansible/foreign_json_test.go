package ansible

import (
	"strings"
	"testing"
)

func TestForeignJSON(t *testing.T) {
	longest := strings.Repeat("9", maxDigits)
	within := func(text string) string { return strings.Repeat("[", maxDepth) + text + strings.Repeat("]", maxDepth) }
	for name, c := range map[string]struct{ document, want string }{
		"ordinary values": {
			`{"a": [1.50, -2E+3, 1e-999, true, false, null, "[\"1e999"]}`,
			`{"a": [1.50, -2E+3, 1e-999, true, false, null, "[\"1e999"]}`,
		},
		"the longest integer":      {"-" + longest, "-" + longest},
		"a longer one":             {"[9" + longest + "]", `["9` + longest + `"]`},
		"an overflow":              {`[1e999,-1.5E+400]`, `["1e999","-1.5E+400"]`},
		"the deepest nesting":      {within("1"), within("1")},
		"a deeper one":             {within(`{"a":["]"]},2`), within(`"{\"a\":[\"]\"]}",2`)},
		"surrogates":               {`["\ud800","\uD83D\uDE00"]`, "[\"\uFFFD\",\"\U0001F600\"]"},
		"NaN":                      {`[NaN]`, ""},
		"a malformed number":       {`[1e+-9]`, ""},
		"an unfinished string":     {`["a\`, ""},
		"an unfinished deep array": {strings.Repeat("[", 2*maxDepth), ""},
		"nothing":                  {"", ""},
	} {
		got, ok := ForeignJSON(t.Context(), "json", []byte(c.document))
		if string(got) != c.want || ok != (c.want != "") {
			t.Errorf("%s: got %.300s, %v", name, got, ok)
		}
	}
}
