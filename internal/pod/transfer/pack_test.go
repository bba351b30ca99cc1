package transfer

import "testing"

func TestMovePlan(t *testing.T) {
	created := func(name string, kind Kind, mode Mode) item {
		return item{name: name, Change: Change{Before: absent, After: Entry{Kind: kind, Mode: mode}, Rewritten: true}}
	}
	kept := func(name string, kind Kind, before, after Mode) item {
		return item{name: name, Change: Change{Before: Entry{Kind: kind, Mode: before}, After: Entry{Kind: kind, Mode: after}}}
	}
	root := kept(".", Directory, 0o755, 0o755)
	for name, c := range map[string]struct {
		items []item
		want  string
	}{
		"nothing changes":              {[]item{root, kept("a", File, 0o644, 0o644)}, ""},
		"a new directory moves as one": {[]item{root, created("a", Directory, 0o755), created("a/b", File, 0o644)}, "move /a\n"},
		"a name with a newline":        {[]item{root, created("a\nb", File, 0o644)}, "move /a\\0012b\n"},
		"modes come last, deepest first": {
			[]item{kept(".", Directory, 0o755, 0o500), kept("a", File, 0o644, 0o600), created("b", Directory, 0o555)},
			"move /b\n0555 /b\n0600 /a\n0500 \n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := movePlan(c.items); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
