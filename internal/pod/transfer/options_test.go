package transfer

import "testing"

func TestModeFor(t *testing.T) {
	file := Entry{Kind: File, Mode: 0o640}
	old := Entry{Kind: File, Mode: 0o600}
	for name, c := range map[string]struct {
		options     Options
		source, old Entry
		want        Mode
	}{
		"the source's":                   {Options{}, file, old, 0o640},
		"the option's":                   {Options{Mode: new(Mode(0o400))}, file, old, 0o400},
		"the option skips directories":   {Options{Mode: new(Mode(0o400))}, Entry{Kind: Directory, Mode: 0o755}, absent, 0o755},
		"no_preserve keeps the old mode": {Options{NoPreserve: true}, file, old, 0o600},
		"no_preserve for a new file":     {Options{NoPreserve: true}, file, absent, Unknown},
		"the source's is unknown":        {Options{}, Entry{Kind: File, Mode: Unknown}, old, 0o600},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.options.modeFor(c.source, c.old); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestNestedName(t *testing.T) {
	for source, want := range map[string]string{"/a/b": "b", "b": "b", "/a/b/": ".", "a/.": ".", "a/..": ".", "/": "."} {
		if got := nestedName(source); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
