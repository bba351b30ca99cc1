package backoff

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestExponential(t *testing.T) {
	for name, c := range map[string]struct {
		first, longest time.Duration
		want           []time.Duration
	}{
		"doubles up to the cap":       {first: 1, longest: 5, want: []time.Duration{1, 2, 4, 5, 5, 5}},
		"a cap below the first delay": {first: 3, longest: 1, want: []time.Duration{3, 3, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			next := Exponential(c.first, c.longest)
			for i, want := range c.want {
				if got := next(); got != want {
					t.Errorf("delay %d is %s, want %s", i, got, want)
				}
			}
		})
	}
}

func TestJitteredStaysWithinBounds(t *testing.T) {
	base := Exponential(time.Second, time.Minute)
	jittered := Jittered(time.Second, time.Minute, 0.25)
	for i := range 100 {
		least := base()
		if got := jittered(); got < least || got > least*5/4 {
			t.Errorf("delay %d is %s, want up to a quarter more than %s", i, got, least)
		}
	}
}

func TestRetry(t *testing.T) {
	transient := errors.New("transient")
	permanent := errors.New("permanent")
	for name, c := range map[string]struct {
		// results holds the result of each attempt that is expected.
		results  []error
		wantTime time.Duration
	}{
		"success":           {results: []error{nil}},
		"a transient error": {results: []error{transient, nil}, wantTime: 100 * time.Millisecond},
		"a permanent error": {results: []error{transient, permanent}, wantTime: 100 * time.Millisecond},
		"attempts run out":  {results: []error{transient, transient, transient, transient}, wantTime: 700 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				started := time.Now()
				var attempts int
				err := Retry(func(err error) bool { return errors.Is(err, transient) }, func() error {
					attempts++
					return c.results[attempts-1]
				})
				if attempts != len(c.results) || !errors.Is(err, c.results[attempts-1]) || time.Since(started) != c.wantTime {
					t.Errorf("got %v after %d attempts and %s", err, attempts, time.Since(started))
				}
			})
		})
	}
}
