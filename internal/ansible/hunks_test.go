package ansible

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// linesOf returns a text with one line for each character.
func linesOf(characters string) string {
	var text strings.Builder
	for _, character := range characters {
		text.WriteString(string(character) + "\n")
	}
	return text.String()
}

func TestUnifiedHunks(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want string }{
		"equal":      {"abc", "abc", ""},
		"created":    {"", "ab", "@@ -0,0 +1,2 @@\n+a\n+b\n"},
		"deleted":    {"a", "", "@@ -1 +0,0 @@\n-a\n"},
		"one edit":   {"abcdefghi", "abcdXfghi", "@@ -2,7 +2,7 @@\n b\n c\n d\n-e\n+X\n f\n g\n h\n"},
		"near edits": {"XabcdefY", "abcdef", "@@ -1,8 +1,6 @@\n-X\n a\n b\n c\n d\n e\n f\n-Y\n"},
		"far edits":  {"XabcdefgY", "abcdefg", "@@ -1,4 +1,3 @@\n-X\n a\n b\n c\n@@ -6,4 +5,3 @@\n e\n f\n g\n-Y\n"},
	} {
		if diff := cmp.Diff(c.want, unifiedHunks(linesOf(c.before), linesOf(c.after))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// countEdits checks that the edit script turns old into current, and returns its number of edits.
func countEdits(t *testing.T, old, current []string) (edits int) {
	t.Helper()
	x := 0
	y := 0
	for _, mark := range editScript(old, current) {
		if mark != kept {
			edits++
		} else if old[x] != current[y] {
			t.Fatalf("%q is kept as %q", old[x], current[y])
		}
		if mark != added {
			x++
		}
		if mark != removed {
			y++
		}
	}
	if x != len(old) || y != len(current) {
		t.Fatalf("the script covers %d of %d and %d of %d lines", x, len(old), y, len(current))
	}
	return edits
}

// randomLines returns lines that are drawn from a few, so that they repeat.
func randomLines(random *rand.Rand, count, distinct int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintln(random.IntN(distinct))
	}
	return lines
}

// longestCommon returns the length of the longest common subsequence, by the textbook's table.
func longestCommon(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, line := range a {
		above := slices.Clone(row)
		for j := range b {
			row[j+1] = max(row[j], above[j+1])
			if line == b[j] {
				row[j+1] = above[j] + 1
			}
		}
	}
	return row[len(b)]
}

func TestEditScriptIsShortest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		old := randomLines(random, random.IntN(14), 3)
		current := randomLines(random, random.IntN(14), 3)
		want := len(old) + len(current) - 2*longestCommon(old, current)
		if got := countEdits(t, old, current); got != want {
			t.Fatalf("%q to %q: got %d edits, want %d", old, current, got, want)
		}
	}
}

// kapp hung on a large ConfigMap whose lines repeat (carvel-dev/kapp#159).
func TestEditScriptOfLargeRepetitiveText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	old := randomLines(random, 40000, 150)
	edited := slices.Clone(old)
	for i := 0; i < len(edited); i += 20 {
		edited[i] = "edited\n"
	}
	if got, want := countEdits(t, old, edited), 2*len(old)/20; got != want {
		t.Errorf("got %d edits, want %d", got, want)
	}
	countEdits(t, old[:4000], randomLines(random, 3000, 150))
	countEdits(t, old[:5], old)
}
