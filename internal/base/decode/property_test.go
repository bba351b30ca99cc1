package decode_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/manifest"
	"kubeplay/tests/rig/testvalue"
)

func TestDocumentsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(testvalue.Mappings(3).AsAny(), 1, 3).Draw(t, "documents")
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
			got, err := decode.Documents(t.Context(), "text", text)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Fatalf("%s: %v\n%s", text, err, diff)
			}
		}
	})
}

// blockYAML formats a value as block-style YAML 1.1. The library's encoder cannot be used, because it follows YAML 1.2.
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

func TestDocumentsSyntaxErrorNamesDocument(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const linesEach = 5
		count := rapid.IntRange(1, 60).Draw(t, "documents")
		lines := strings.Split(strings.Repeat("---\nkind: A\nspec:\n  a: 1\n  b: 2\n", count), "\n")
		broken := rapid.IntRange(1, count).Draw(t, "broken")
		faults := []string{" b: 2", "  b: c: d", "  b: *c", "  b: @", "  - b", "  b: ]"}
		lines[broken*linesEach-1] = rapid.SampledFrom(faults).Draw(t, "fault")
		_, err := decode.Documents(t.Context(), "text", []byte(strings.Join(lines, "\n")))
		want := fmt.Sprintf(`^text: document %d(, at or after line \d+)?: invalid YAML`, broken)
		if err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Fatalf("got %v, want %s", err, want)
		}
	})
}

func FuzzDocuments(f *testing.F) {
	for _, seed := range []string{
		"a: &a {b: [1, 0x1F, 1.5, on]}\nc: {<<: *a}\n---\n", `{"a":[1e3,"\ud83d"]}[]`, "kind: AList\nitems: [{}, [{kind: B}]]",
		"a: !!binary aGk=\n? [b]\n: c", "a: 'b\n\rc",
		"\xFF\xFEa\x00:\x00", "%YAML 1.1\n---\n- |+\n  a\n", "{]", "a: 1\r---\rb: 1\r---\r\t@",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		documents, err := decode.Documents(t.Context(), "text", text)
		if err != nil {
			testvalue.WantError(t, err, "text: ")
			return
		}
		testvalue.JSON(t, runtime.DeepCopyJSONValue(documents))
		if _, err := manifest.Objects("text", documents, manifest.Defaults{APIVersion: "v1"}); err != nil {
			testvalue.WantError(t, err, "text: ")
		}
	})
}
