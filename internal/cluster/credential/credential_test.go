package credential

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"kubeplay/internal/base/notice"
)

func TestCacheExpiry(t *testing.T) {
	// The keys are the lifetimes that a credential states, and the values are how long it is cached.
	for stated, kept := range map[time.Duration]time.Duration{0: time.Minute, time.Hour: time.Hour, 5 * time.Second: 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			runs := 0
			cache := NewCache(func(context.Context, time.Duration, bool) (*Credential, error) {
				runs++
				if stated == 0 {
					return &Credential{}, nil
				}
				return &Credential{Expiry: time.Now().Add(stated)}, nil
			})
			for _, step := range []struct {
				after time.Duration
				runs  int
			}{{0, 1}, {kept - time.Second, 1}, {time.Second, 2}} {
				time.Sleep(step.after)
				if _, err := cache.Get(t.Context(), time.Second, nil); err != nil || runs != step.runs {
					t.Errorf("stated life %s, %s on: %d runs (%v), want %d", stated, step.after, runs, err, step.runs)
				}
			}
		})
	}
}

func TestCacheSharesAnUnattendedFetchOnlyIfItNeverPrompts(t *testing.T) {
	for mayPrompt, want := range map[bool]int32{true: 2, false: 1} {
		synctest.Test(t, func(t *testing.T) {
			var runs atomic.Int32
			cache := &Cache{mayPrompt: mayPrompt, fetch: func(context.Context, time.Duration, bool) (*Credential, error) {
				runs.Add(1)
				time.Sleep(time.Second)
				return &Credential{}, nil
			}}
			go func() { _, _ = cache.Get(t.Context(), time.Minute, nil) }()
			synctest.Wait()
			attended := notice.With(t.Context(), &notice.Log{OnPrompt: func(string) {}})
			if _, err := cache.Get(attended, time.Minute, nil); err != nil || runs.Load() != want {
				t.Errorf("mayPrompt %t: %d fetches (%v), want %d", mayPrompt, runs.Load(), err, want)
			}
		})
	}
}
