package transport

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"kubeplay/internal/base/notice"
)

// tokenName matches the name of an OpenShift token object. On older versions, that name is the token itself.
var tokenName = regexp.MustCompile(`(oauth(?:access|authorize)tokens)/[^/]+`)

// trace adds a line for one attempt to the task's trace. It omits the query, which for an exec holds the command's arguments.
func (c *call) trace(result outcome, took time.Duration) {
	ctx := c.request.Context()
	if !notice.Tracing(ctx) {
		return
	}
	status := strconv.Itoa(result.code)
	if result.code == 0 {
		status = "no response"
	}
	path := tokenName.ReplaceAllString(c.request.URL.Path, "$1/***")
	words := []string{c.request.Method, path, status, took.Round(time.Millisecond).String()}
	if c.isStream() {
		words = append(words, "(watch)")
	}
	if c.isDryRun() {
		words = append(words, "(dry run)")
	}
	if result.attempts > 1 || ctx.Value(retryKey{}) != nil {
		words = append(words, "(retry)")
	}
	notice.Trace(ctx, "%s", strings.Join(words, " "))
}

type retryKey struct{}

// AsRetry returns a context whose requests are marked as retries in the trace. It is for a caller that repeats a request
// itself.
func AsRetry(ctx context.Context) context.Context { return context.WithValue(ctx, retryKey{}, true) }
