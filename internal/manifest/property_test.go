package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
)

func values(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.String().AsAny(),
		rapid.Map(rapid.Int16(), func(whole int16) any { return float64(whole) + 0.5 }),
	}
	if depth > 0 {
		choices = append(choices, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(), mappings(depth-1).AsAny())
	}
	return rapid.OneOf(choices...)
}

func mappings(depth int) *rapid.Generator[map[string]any] {
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "0", "on", "<<", "x.io/é"}), values(depth), 1, 4)
}

func TestAValueSurvivesJSONAndYAML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(mappings(3).AsAny(), 1, 3).Draw(t, "documents")
		var inJSON, inYAML []byte
		for _, document := range want {
			indented, err := json.MarshalIndent(document, "", "\t")
			if err != nil {
				t.Fatal(err)
			}
			inJSON = append(inJSON, indented...)
			inYAML = fmt.Appendf(inYAML, "---%s\n", blockYAML(document, ""))
		}
		for _, text := range [][]byte{inJSON, inYAML} {
			got, err := Documents(t.Context(), "text", text)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Fatalf("%s: %v\n%s", text, err, diff)
			}
		}
	})
}

// blockYAML is written by hand, since the library's writer follows YAML 1.2.
func blockYAML(value any, indent string) string {
	var text strings.Builder
	switch value := value.(type) {
	case nil:
		return " ~"
	case string:
		return fmt.Sprintf(" %+q", value)
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			fmt.Fprintf(&text, "\n%s%q:%s", indent, key, blockYAML(value[key], indent+"  "))
		}
	case []any:
		if len(value) == 0 {
			return " []"
		}
		for _, item := range value {
			fmt.Fprintf(&text, "\n%s-%s", indent, blockYAML(item, indent+"  "))
		}
	default:
		return fmt.Sprint(" ", value)
	}
	return text.String()
}

func TestAFaultIsFoundOnItsLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const linesEach = 5
		count := rapid.IntRange(1, 60).Draw(t, "documents")
		lines := strings.Split(strings.Repeat("---\nkind: A\nspec:\n  a: 1\n  b: 2\n", count), "\n")
		broken := rapid.IntRange(1, count).Draw(t, "broken")
		lines[broken*linesEach-1] = rapid.SampledFrom([]string{" b: 2", "  b: c: d", "  b: *c", "  b: @", "  - b", "  b: ]"}).Draw(t, "fault")
		_, err := Documents(t.Context(), "text", []byte(strings.Join(lines, "\n")))
		if want := fmt.Sprintf("text: document %d, line %d:", broken, broken*linesEach); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Fatalf("got %v, want %s", err, want)
		}
	})
}

func TestHidingLeavesTheOriginalAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		object := mappings(3).Draw(t, "object")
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

func FuzzAnyTextGivesJSONValuesOrAnError(f *testing.F) {
	for _, seed := range []string{
		"a: &a {b: [1, 0x1F, 1.5, on]}\nc: {<<: *a}\n---\n", `{"a":[1e3,"\ud83d"]}[]`, "kind: AList\nitems: [{}, [{kind: B}]]",
		"a: !!binary aGk=\n? [b]\n: c", "a: 'b\n\rc", "\xFF\xFEa\x00:\x00", "%YAML 1.1\n---\n- |+\n  a\n", "{]", "a: 1\r---\rb: 1\r---\r\t@",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		documents, err := Documents(t.Context(), "text", text)
		if err != nil {
			wantPrefix(t, err, "text: ")
			return
		}
		asJSON(t, runtime.DeepCopyJSONValue(documents))
		if _, err := Objects("text", documents, Defaults{APIVersion: "v1"}); err != nil {
			wantPrefix(t, err, "text: ")
		}
	})
}

func FuzzAHiddenFieldHasNoEmptyStep(f *testing.F) {
	for _, seed := range []string{"a.b", "a[b.c/d][0].e", "a[", "]", "a..b", "[]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, field string) {
		hidden, err := ParseHiddenFields([]string{field})
		if err != nil {
			wantPrefix(t, err, "hidden_fields: ")
		}
		for _, path := range hidden {
			if len(path) == 0 || slices.Contains(path, "") {
				t.Errorf("%q gave the path %q", field, path)
			}
		}
	})
}

func wantPrefix(t *testing.T, err error, prefix string) {
	t.Helper()
	if !strings.HasPrefix(err.Error(), prefix) {
		t.Errorf("%q does not start with %q", err, prefix)
	}
}
