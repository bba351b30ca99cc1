package transfer

import "testing"

func TestCheckConflict(t *testing.T) {
	for name, c := range map[string]struct {
		before, after Kind
		rejected      bool
	}{
		"a new directory":              {Absent, Directory, false},
		"a directory over a directory": {Directory, Directory, false},
		"a file over a link":           {Link, File, false},
		"a file over a directory":      {Directory, File, true},
		"a directory over a link":      {Link, Directory, true},
		"a file over a special file":   {Special, File, true},
	} {
		t.Run(name, func(t *testing.T) {
			change := Change{Before: Entry{Kind: c.before}, After: Entry{Kind: c.after}}
			if err := change.checkConflict(); (err != nil) != c.rejected {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestIsNeededForModeAlone(t *testing.T) {
	for name, c := range map[string]struct {
		kind          Kind
		before, after Mode
		want          bool
	}{
		"the same mode":    {File, 0o644, 0o644, false},
		"another mode":     {File, 0o644, 0o600, true},
		"an unknown mode":  {File, Unknown, 0o600, false},
		"inherited setgid": {Directory, 0o2755, 0o755, false},
		"a link's mode":    {Link, 0o777, 0o755, false},
	} {
		t.Run(name, func(t *testing.T) {
			change := Change{Before: Entry{Kind: c.kind, Mode: c.before}, After: Entry{Kind: c.kind, Mode: c.after}}
			if got := change.isNeeded(); got != c.want {
				t.Errorf("got %t", got)
			}
		})
	}
}
