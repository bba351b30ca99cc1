package charts

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/cli/values"
	"pgregory.net/rapid"
)

// tree generates nested values from few keys, so that the layers of a merge overlap.
func tree(depth int) *rapid.Generator[map[string]any] {
	value := rapid.SampledFrom([]any{nil, true, 1, 10000000, 0.5, "y", "12345e3", "it's", "", []any{1, "a"}})
	if depth > 0 {
		value = rapid.OneOf(value, tree(depth-1).AsAny())
	}
	return rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), value)
}

func TestMergeMatchesHelm(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		var ours Values
		var helm values.Options
		trees := rapid.SliceOfN(tree(2), 1, 4).Draw(r, "trees")
		for i, values := range trees {
			text, _ := json.Marshal(values)
			helm.ValueFiles = append(helm.ValueFiles, write(t, filepath.Join(dir, fmt.Sprint(i)), string(text)))
		}
		last := len(trees) - 1
		ours.Files = helm.ValueFiles[:last]
		ours.Inline = trees[last]
		flags := map[string]*[]string{"": &helm.Values, "raw": &helm.Values, "string": &helm.StringValues, "json": &helm.JSONValues}
		for range rapid.IntRange(0, 4).Draw(r, "flags") {
			set := SetValue{
				Type: rapid.SampledFrom([]string{"", "raw", "string", "json"}).Draw(r, "type"),
				Value: rapid.SampledFrom([]string{"a", "b.a", "c[1]", "d", "d.e"}).Draw(r, "name") + "=" +
					rapid.SampledFrom([]string{"1", "true", "null", `"it's so"`, "{x,y}"}).Draw(r, "value"),
			}
			ours.Set = append(ours.Set, set)
			*flags[set.Type] = append(*flags[set.Type], set.Value)
		}
		before, _ := json.Marshal(ours.Inline)
		got, err := ours.Merge(t.Context())
		want, helmErr := helm.MergeValues(nil)
		if (err == nil) != (helmErr == nil) || !reflect.DeepEqual(got, want) {
			r.Fatalf("got %#v (%v), want %#v (%v)", got, err, want, helmErr)
		}
		if after, _ := json.Marshal(ours.Inline); string(after) != string(before) {
			r.Fatalf("the merge altered its input to %s", after)
		}
	})
}

func TestMergeFileEncodings(t *testing.T) {
	const clean = "a: |\n  x\n  y\n"
	wide := "\xFF\xFE" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, text := range []string{clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), wide} {
		got, err := Values{Files: []string{write(t, filepath.Join(t.TempDir(), "it's 100% mine.yaml"), text)}}.Merge(t.Context())
		if err != nil || !reflect.DeepEqual(got, map[string]any{"a": "x\ny\n"}) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestMergeErrorsQuoteNoValue(t *testing.T) {
	for _, text := range []string{
		"hunter2", "a: *hunter2", "a: !!int hunter2", "a: [hunter2", "? [hunter2]\n: b",
		"--- hunter2", "a: hunter2\xFF", "$ANSIBLE_VAULT;1.1",
	} {
		_, err := Values{Files: []string{write(t, filepath.Join(t.TempDir(), "bad.yaml"), text)}}.Merge(t.Context())
		wantError(t, err, "bad.yaml")
	}
	for _, set := range []SetValue{
		{"hunter2", ""}, {"a=b,hunter2", "string"}, {"a=hunter2", "json"}, {"{hunter2", "json"}, {"a=hunter2", "yaml"}, {"a=-", "file"},
	} {
		_, err := Values{Set: []SetValue{{Value: "ok=1"}, set}}.Merge(t.Context())
		wantError(t, err, "item 2 of set_values")
	}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for path, want := range map[string]string{
		"-": "not a regular file", t.TempDir(): "not a regular file", "absent.yaml": "absent.yaml: no such file",
		strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/v.yaml?token=hunter2": "404",
	} {
		_, err := Values{Files: []string{path}}.Merge(t.Context())
		wantError(t, err, want)
	}
	_, err := Values{Inline: map[string]any{"a": math.Inf(1)}}.Merge(t.Context())
	wantError(t, err, "infinite")
}

func TestUnquote(t *testing.T) {
	for text, want := range map[string]string{
		`notes."a\.b"='c d'`: `notes.a\.b=c d`,
		`a\\.b="it's"`:       `a\.b=it's`,
		`'a=b c'`:            `a=b c`,
		`a=""`:               `a=`,
		`a=it's,b=it's`:      `a=it's,b=it's`,
		`a='tis so`:          `a='tis so`,
		`a\.b=say "é" $HOME`: `a\.b=say "é" $HOME`,
	} {
		if got := Unquote(text); got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}
