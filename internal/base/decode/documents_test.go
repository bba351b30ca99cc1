package decode_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
	"kubeplay/internal/base/notice"
	"kubeplay/tests/rig/testvalue"
)

func TestDocumentsScalarsMatchAnsible(t *testing.T) {
	values := map[string]any{
		"on": true, "Yes": true, "TRUE": true, "off": false, "no": false, "~": nil, "": nil, "Null": nil,
		"0644": int64(420), "0": int64(0), "-0x1F": int64(-31), "0b101": int64(5), "1_000": int64(1000), "+7": int64(7),
		"9007199254740993": int64(9007199254740993), "123456789012345678901234": json.Number("123456789012345678901234"),
		"1.5": 1.5, "1.": 1.0, ".5": 0.5, "1.0e+3": 1000.0, "1_0.5": 10.5,
		`"on"`: "on", "'0644'": "0644", "!!str 1": "1", `!!int "0x10"`: int64(16), "!!float 1": 1.0,
		"!!bool YES": true, "!!null x": nil, "!!binary aGk=": "hi", "!!timestamp 2024-01-02": "2024-01-02",
	}
	for _, text := range []string{
		"y", "n", "Y", "N", "oN", "123e4", "1e+3", "1.0e3", "0o17", "08", "-.5", "1.2.3", "0X1F", "_1", "<<",
		"=", "12:30", "22:22", "1:30.5", "2024-01-02", "2024-01-02T03:04:05Z", "2024-01-02 03:04:05",
	} {
		values[text] = text
	}
	for text, want := range values {
		if diff := cmp.Diff([]any{map[string]any{"a": want}}, testvalue.Documents(t, "a: "+text)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestDocumentsStructure(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"keys as written": {
			"{9000: a, 0644: b, 1.50: c, 2024-01-02: d, =: e, y: f}",
			`[{"0644":"b","1.50":"c","2024-01-02":"d","9000":"a","=":"e","y":"f"}]`,
		},
		"empty documents":  {"---\n---\n# note\n---\na: 1\n...\n---\n{}\n---\nnull\n---\n", `[{"a":1}]`},
		"nothing":          {" \n", `null`},
		"own keys win":     {"a: &a {x: 1, z: 1}\nb: {x: 2, <<: *a}", `[{"a":{"x":1,"z":1},"b":{"x":2,"z":1}}]`},
		"first merge wins": {"<<: [{x: 1}, {x: 2, z: 2}]", `[{"x":1,"z":2}]`},
		"a quoted <<":      {"'<<': {x: 1}", `[{"\u003c\u003c":{"x":1}}]`},
		"alias as key":     {"a: &k b\n*k : c", `[{"a":"b","b":"c"}]`},
		"CRLF in blocks":   {"\uFEFFa: |\r\n  x\r\n  z\r\nb: >\r\n  x\r\n  z\r\n", `[{"a":"x\nz\n","b":"x z\n"}]`},
		"JSON":             {"{\n\t\"a\":\t\"\\/\\ud83d\\ude00\",\n\t\"b\": 1e3\n}", `[{"a":"/😀","b":1000}]`},
		"JSON in a row":    {"---\n{\"a\":1}{\"a\":2}\n---\n{\"a\":\"\\ud83d\\ude00\"}", `[{"a":1},{"a":2},{"a":"😀"}]`},
		"JSON, then YAML":  {"{\"a\": 1}\n---\nb: on", `[{"a":1},{"b":true}]`},
	} {
		if got := testvalue.JSON(t, testvalue.Documents(t, test.text)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestDocumentsCopiesAliases(t *testing.T) {
	document := testvalue.Documents(t, "a: &a {x: 1}\nb: *a")[0].(map[string]any)
	clear(document["a"].(map[string]any))
	if got := testvalue.JSON(t, document); got != `{"a":{},"b":{"x":1}}` {
		t.Errorf("got %s", got)
	}
}

func TestDocumentsWarnsOnceAboutKey(t *testing.T) {
	for _, test := range []struct{ text, want, warning string }{
		{"a: 0\n---\nb: 1\nb: 2", `[{"a":0},{"b":2}]`, `document 2, line 4: duplicate key "b"; the last value is used`},
		{"{\"b\": 1,\n\"b\": 2}", `[{"b":2}]`, `document 1: duplicate field "b"; the last value is used`},
		{"- &a {1: x, '1': z}\n- *a", `[[{"1":"z"},{"1":"z"}]]`, `document 1, line 1: duplicate key "1"; the last value is used`},
		{"on: x", `[{"true":"x"}]`, `document 1, line 1: YAML reads the key "on" as "true"; quote it to keep it as written`},
	} {
		var log notice.Log
		documents, err := decode.Documents(notice.With(t.Context(), &log), "app.yml", []byte(test.text))
		if got := testvalue.JSON(t, documents); err != nil || got != test.want {
			t.Errorf("%q: got %s, %v", test.text, got, err)
		}
		if diff := cmp.Diff([]string{"app.yml: " + test.warning}, log.Warnings()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestDocumentsErrorGivesPositionAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\n---\nb:\n  c: 1\n  d: 2\n e: hunter2\nf: 1\n": "document 2, at or after line 2: invalid YAML: did not find expected key",
		"a: hunter2: x\nb: 1":                                "document 1: invalid YAML: mapping values",
		"a: 1\n---\nb: @hunter2":                             "document 2, at or after line 3: invalid YAML: found character",
		"a:\n\tb: hunter2":                                   "document 1, at or after line 2: invalid YAML: found character",
		"a: 1\nb: \"hunter2\nc: 1\n":                         "document 1, at or after line 2: invalid YAML",
		"a: 1\nb: [hunter2\n":                                "document 1, at or after line 1: invalid YAML",
		"a: 1\nb: *hunter2\nc: 1":                            "document 1: invalid YAML: an alias names no anchor",
		"a: 1\nb: x\x01\nc: 1":                               "document 1: invalid YAML: control characters",
		"a: 1\nb: !hunter2":                                  "document 1, line 2: unsupported YAML tag",
		"a: !!set {hunter2}":                                 "document 1, line 1: unsupported YAML tag",
		"a: !!int hunter2":                                   "document 1, line 1: the value is not an integer",
		"a: !!float hunter2":                                 "document 1, line 1: the value is not a number",
		"a: !!bool hunter2":                                  "document 1, line 1: the value tagged !!bool",
		"a: !!binary hunter2":                                "document 1, line 1: the value tagged !!binary is not base64",
		"a: !!binary /w==":                                   "document 1, line 1: the value tagged !!binary is not text",
		"a: -.inf":                                           "document 1, line 1: the number is infinite",
		"a: .NaN":                                            "document 1, line 1: the number is infinite",
		"a: {{ hunter2 }}":                                   "document 1, line 1: a key is a mapping",
		"<<: hunter2":                                        "document 1, line 1: the merge key",
		"a: &a [*a]":                                         "document 1, line 1: an anchor holds an alias of itself",
		"{\"a\": 1,\n\"b\" \"hunter2\"}":                     "document 1, at or after line 1: invalid YAML",
		"a: hunter2\xff":                                     "line 1 is not valid UTF-8",
	} {
		documents, err := decode.Documents(t.Context(), "app.yml", []byte(text))
		testvalue.WantError(t, err, "app.yml: "+want)
		if documents != nil {
			t.Errorf("%q gave documents as well as an error", text)
		}
	}
}

func TestDocumentsEnforcesLimits(t *testing.T) {
	var laughs strings.Builder
	laughs.WriteString("a0: &a0 [x]\n")
	for i := range 30 {
		fmt.Fprintf(&laughs, "a%d: &a%d [*a%d, *a%[3]d, *a%[3]d]\n", i+1, i+1, i)
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	long := "a: &a " + strings.Repeat("x", 1<<20) + "\n"
	for _, test := range []struct{ text, want string }{
		{strings.Repeat("#", file.MaxSize+1), "limit of 64 MiB"},
		{laughs.String(), "aliases expand past"},
		{long + "b: [" + strings.Repeat("*a,", 70) + "]", "aliases expand past"},
		{long + "b: [" + strings.Repeat("{*a : 1},", 70) + "]", "aliases expand past"},
		{nested(100_000), "limit of 200 levels"},
		{"a: " + nested(300), "limit of 200 levels"},
		{"a: " + nested(100_000), "limit of 200 levels"},
		{"a: " + strings.Repeat("9", 5000), "limit of 4300 digits"},
	} {
		_, err := decode.Documents(t.Context(), "app.yml", []byte(test.text))
		testvalue.WantError(t, err, test.want)
	}
	testvalue.Documents(t, "a: "+nested(200))
}

func TestDocumentsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := decode.Documents(ctx, "app.yml", []byte("a: 1")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkDocuments(b *testing.B) {
	for format, document := range map[string]string{
		"yaml": "---\nkind: ConfigMap\nmetadata:\n  name: a\n  labels: {app: web}\ndata:\n  key: value\n",
		"json": `{"kind":"ConfigMap","metadata":{"name":"a","labels":{"app":"web"}},"data":{"key":"value"}}`,
	} {
		for _, count := range []int{5000, 50_000} {
			text := []byte(strings.Repeat(document, count))
			b.Run(fmt.Sprint(format, "/", count), func(b *testing.B) {
				for b.Loop() {
					if documents, err := decode.Documents(b.Context(), "app.yml", text); len(documents) != count {
						b.Fatal(len(documents), err)
					}
				}
			})
		}
	}
}
