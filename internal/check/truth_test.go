package check

import "testing"

func TestTruthOperators(t *testing.T) {
	for name, c := range map[string]struct{ got, want truth }{
		"yes and unknown": {allOf(yes, unknown), unknown},
		"no and unknown":  {allOf(unknown, no), no},
		"yes or unknown":  {anyOf(unknown, yes), yes},
		"no or unknown":   {anyOf(no, unknown), unknown},
		"not yes":         {yes.not(), no},
		"not unknown":     {unknown.not(), unknown},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %d, want %d", name, c.got, c.want)
		}
	}
}
