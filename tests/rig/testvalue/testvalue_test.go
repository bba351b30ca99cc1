package testvalue

import (
	"errors"
	"testing"
)

// failureRecorder notes a failure in place of failing the test.
type failureRecorder struct {
	testing.TB
	failed bool
}

func (r *failureRecorder) Errorf(string, ...any) { r.failed = true }

func TestWantError(t *testing.T) {
	for name, c := range map[string]struct {
		err   error
		fails bool
	}{
		"the error":       {errors.New("line 2: bad token"), false},
		"no error":        {nil, true},
		"another error":   {errors.New("timeout"), true},
		"a leaked secret": {errors.New("bad token hunter2"), true},
	} {
		recorder := &failureRecorder{TB: t}
		WantError(recorder, c.err, "bad token")
		if recorder.failed != c.fails {
			t.Errorf("%s: failed=%t, want %t", name, recorder.failed, c.fails)
		}
	}
}

func TestDocumentsAsJSON(t *testing.T) {
	const want = `[{"a":[true],"b":1},{"c":"x"}]`
	if got := JSON(t, Documents(t, "b: 1\na: [true]\n---\nc: x\n")); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
