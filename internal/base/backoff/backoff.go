// Package backoff builds the delays between retries and polls, on client-go's wait.Backoff.
package backoff

import (
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

// attempts is how many times Retry runs a step at most.
const attempts = 4

// Exponential returns delays that double from first to longest, and then stay there.
func Exponential(first, longest time.Duration) wait.DelayFunc {
	return Jittered(first, longest, 0)
}

// Jittered returns Exponential's delays, each lengthened at random by up to jitter times itself.
// Clients that failed together then don't retry together.
func Jittered(first, longest time.Duration, jitter float64) wait.DelayFunc {
	return wait.Backoff{Duration: first, Factor: 2, Jitter: jitter, Cap: max(first, longest), Steps: math.MaxInt32}.DelayFunc()
}

// Retry runs step again while it fails with a retriable error, and returns its last error. The delays add up to 0.7 s.
func Retry(retriable func(error) bool, step func() error) error {
	return retry.OnError(wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: attempts}, retriable, step)
}
