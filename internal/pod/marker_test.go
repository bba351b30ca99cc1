package pod

import (
	"bytes"
	"slices"
	"testing"
)

func TestMarkerWriter(t *testing.T) {
	for name, c := range map[string]struct {
		output, want string
		seen         bool
	}{
		"at the end":          {"abcEND\n", "abc", true},
		"alone":               {"END\n", "", true},
		"before later output": {"aEND\nbE", "abE", true},
		"after a false start": {"ENEENDEND\n", "ENEEND", true},
		"cut in two":          {"abcEN", "abcEN", false},
	} {
		for size := 1; size <= len(c.output); size++ {
			var got bytes.Buffer
			end := SplitAtMarker("END\n", &got, &got)
			for part := range slices.Chunk([]byte(c.output), size) {
				if count, err := end.Write(part); err != nil || count != len(part) {
					t.Fatalf("%s: wrote %d of %d bytes: %v", name, count, len(part), err)
				}
			}
			if err := end.Flush(); err != nil || got.String() != c.want || end.seen.Load() != c.seen {
				t.Errorf("%s, in parts of %d: got %q, seen %t, %v", name, size, &got, end.seen.Load(), err)
			}
		}
	}
}
