package flight

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDoOutlivesFirstCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var group Group[int]
		runs := 0
		work := func(ctx context.Context) (int, error) {
			runs++
			time.Sleep(time.Minute)
			return runs, ctx.Err()
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() {
			if _, err := group.Do(impatient, "key", work); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the first caller got %v", err)
			}
		}()
		synctest.Wait()
		if got, err := group.Do(t.Context(), "key", work); got != 1 || err != nil {
			t.Errorf("the second caller got run %d and %v", got, err)
		}
	})
}

func TestDoReturnsPanicAsError(t *testing.T) {
	var group Group[int]
	_, err := group.Do(t.Context(), "key", func(context.Context) (int, error) { panic("boom") })
	if err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
}
