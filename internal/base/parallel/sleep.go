package parallel

import (
	"context"
	"time"
)

// Sleep waits for the given time. If ctx ends first, it returns the context's cause.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}
