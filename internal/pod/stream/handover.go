package stream

import (
	"context"
	"fmt"
)

// handOver has an idle shell replace itself with another far end, and returns its stream. It returns nil if there is no such shell,
// or if the far end does not respond. This spares a command the wait for an exec, since a new shell starts in the background.
func (sh Shell) handOver(ctx context.Context, to farEnd) *stream {
	// If the container's instance is not known, the stream may be frozen.
	if sh.Instance == "" {
		return nil
	}
	f := sh.farEnd()
	k := sh.keyOf(f)
	// The far end gets only the rest of the stream's lifetime, so most of that must be left.
	s, _ := sh.Pool.take(k, sh.Lifetime/4)
	if s == nil || !s.awaitGreeting(ctx) {
		return nil
	}
	sh.Pool.put(k, sh.open(f))

	replace := func(marker string) []byte {
		return fmt.Appendf(nil, "\nkubeplay_replace %s\n%s", quoteOnOneLine(to.argv...), to.greeting(marker))
	}
	if !s.responds(ctx, replace, sh.Container.Client.RequestTimeout()) {
		return nil
	}
	s.used = false
	return s
}
