package shell

import "testing"

func TestCompactKeepsOnlyCommands(t *testing.T) {
	for script, want := range map[string]string{
		"":                                       "",
		"# About.\n\nf() {\n\t# Why.\n\t:\n}\n":  "f() {\n:\n}\n",
		"echo \"${1#a}\" '#' $# # Trailing.\n\t": "echo \"${1#a}\" '#' $# # Trailing.\n",
		"printf 'a\tb'":                          "printf 'a\tb'",
	} {
		if got := Compact(script); got != want {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}
