package shell

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSplitMatchesShlex(t *testing.T) {
	for line, want := range map[string][]string{
		" a\tb\n c ":         {"a", "b", "c"},
		`a"b c"'d e' "" ''`:  {"ab cd e", "", ""},
		`"\$x \" \\" '\' \ `: {`\$x " \`, `\`, " "},
		`echo #1 $HOME; |`:   {"echo", "#1", "$HOME;", "|"},
	} {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: want %q, got %q, %v", line, want, got, err)
		}
	}
	for _, line := range []string{`"a`, `'a`, `a\`} {
		if got, err := Split(line); err == nil {
			t.Errorf("%s: want an error, got %q", line, got)
		}
	}
}

// quotings are Quote and Python's shlex.quote, so that Split is also tested against quoting from outside this package.
var quotings = []func(string) string{
	Quote,
	func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'" },
}

func quoted(words []string, quote func(string) string) string {
	var line strings.Builder
	for _, word := range words {
		line.WriteString(quote(word) + " ")
	}
	return line.String()
}

func TestSplitReversesQuote(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringMatching(`['"\\ \n#$éa]*`)).Draw(t, "words")
		for _, quote := range quotings {
			if got, err := Split(quoted(words, quote)); err != nil || !slices.Equal(got, words) {
				t.Fatalf("got %q, %v", got, err)
			}
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add(`sh -c 'echo "a b"' \" "\x"`)
	f.Fuzz(func(t *testing.T, line string) {
		words, err := Split(line)
		for _, quote := range quotings {
			if again, _ := Split(quoted(words, quote)); err == nil && !slices.Equal(again, words) {
				t.Errorf("%q became %q", words, again)
			}
		}
	})
}
