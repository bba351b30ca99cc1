// Package pause sleeps no longer than a task lasts.
package pause

import (
	"context"
	"time"
)

// For returns the cause if ctx ends first.
func For(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}
