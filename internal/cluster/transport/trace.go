package transport

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"kubeplay/internal/base/notice"
)

// On an older OpenShift, a token's object is named by the token itself.
var tokenName = regexp.MustCompile(`(oauth(?:access|authorize)tokens)/[^/]+`)

// trace leaves the query out, since that of a command holds its arguments.
func (c *call) trace(result outcome, took time.Duration) {
	ctx := c.request.Context()
	if !notice.Tracing(ctx) {
		return
	}
	status := strconv.Itoa(result.code)
	if result.code == 0 {
		status = "no answer"
	}
	words := []string{c.request.Method, tokenName.ReplaceAllString(c.request.URL.Path, "$1/***"), status, took.Round(time.Millisecond).String()}
	if c.streams() {
		words = append(words, "(watch)")
	}
	if c.dryRun() {
		words = append(words, "(dry run)")
	}
	if result.attempts > 1 || ctx.Value(retryKey{}) != nil {
		words = append(words, "(retry)")
	}
	notice.Trace(ctx, "%s", strings.Join(words, " "))
}

type retryKey struct{}

// AsRetry marks a request that its caller sends again, for the trace.
func AsRetry(ctx context.Context) context.Context { return context.WithValue(ctx, retryKey{}, true) }
