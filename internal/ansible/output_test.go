package ansible_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"kubeplay/internal/ansible"
	"kubeplay/internal/redact"
)

func TestEncodeOutputInPieces(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts := []string{"a", "é", "😀", "\n", "\r", "\r\n", "\"", "\x00", "\xff", "\xf0\x9f", "hush"}
	mask := &redact.Mask{}
	mask.HideEverywhere("hush")
	for _, size := range []int{0, 2, 5, 9, 50, 200_000, 200_001} {
		var text strings.Builder
		for range size {
			// Every other text has lines that are longer than a piece.
			text.WriteString(parts[random.IntN(len(parts)-size%2*8)])
		}
		encoded, err := ansible.Result{"pods": []ansible.Result{ansible.Result{}.WithOutput(text.String(), "")}}.Encode(mask)
		var got struct{ Pods []map[string]any }
		if err != nil || json.Unmarshal(encoded.JSON(), &got) != nil {
			t.Fatalf("%v: %.200s", err, encoded.JSON())
		}
		want := strings.ReplaceAll(string([]rune(text.String())), "hush", "********")
		lines := []any{}
		for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(want)) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
		if got.Pods[0]["stdout"] != want || !reflect.DeepEqual(got.Pods[0]["stdout_lines"], lines) {
			t.Errorf("%d parts gave %.200q, want %.200q", size, got.Pods[0], want)
		}
	}
}
