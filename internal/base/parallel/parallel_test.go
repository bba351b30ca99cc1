package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestEach(t *testing.T) {
	// Each call of the work takes a second on the fake clock, so the total shows how many ran at once.
	for name, c := range map[string]struct {
		count, limit int
		want         time.Duration
	}{
		"no work":         {count: 0, limit: 2},
		"all at once":     {count: 5, limit: 5, want: time.Second},
		"two at a time":   {count: 5, limit: 2, want: 3 * time.Second},
		"a limit of zero": {count: 5, limit: 0, want: 5 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				started := time.Now()
				calls := make([]int, c.count)
				Each(c.count, c.limit, func(i int) {
					time.Sleep(time.Second)
					calls[i]++
				})
				if took := time.Since(started); took != c.want || !slices.Equal(calls, slices.Repeat([]int{1}, c.count)) {
					t.Errorf("got the calls %v in %s, want one each in %s", calls, took, c.want)
				}
			})
		})
	}
}

func TestEachPanicsInCaller(t *testing.T) {
	var finished atomic.Int32
	defer func() {
		value := fmt.Sprint(recover())
		if !strings.HasPrefix(value, "boom\n") || !strings.Contains(value, "parallel_test.go") || finished.Load() != 2 {
			t.Errorf("%d other calls finished, and the panic is %s", finished.Load(), value)
		}
	}()
	Each(3, 1, func(i int) {
		if i == 0 {
			panic("boom")
		}
		finished.Add(1)
	})
}

func TestIsClosed(t *testing.T) {
	done := make(chan struct{})
	if IsClosed(done) {
		t.Error("an open channel counts as closed")
	}
	close(done)
	if !IsClosed(done) {
		t.Error("a closed channel counts as open")
	}
}

func TestSleep(t *testing.T) {
	cause := errors.New("too late")
	for name, c := range map[string]struct {
		length, wantTime time.Duration
		wantError        error
	}{
		"completes":        {length: time.Second, wantTime: time.Second},
		"the context ends": {length: time.Hour, wantTime: time.Minute, wantError: cause},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, cause)
				defer cancel()
				started := time.Now()
				if err := Sleep(ctx, c.length); !errors.Is(err, c.wantError) || time.Since(started) != c.wantTime {
					t.Errorf("got %v after %s", err, time.Since(started))
				}
			})
		})
	}
}
