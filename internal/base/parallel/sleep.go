package parallel

import (
	"context"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Sleep returns the cause if ctx ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}

// Backoff gives delays that double from first to longest, and then stay there.
func Backoff(first, longest time.Duration) wait.DelayFunc {
	return wait.Backoff{Duration: first, Factor: 2, Cap: max(first, longest), Steps: math.MaxInt32}.DelayFunc()
}
