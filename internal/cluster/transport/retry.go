package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// The values of retryPolicy.maxAttempts.
const (
	// fewAttempts is for faults that seldom clear up. They take about a second and a half.
	fewAttempts = 5
	// untilTimeout leaves the request timeout as the only limit.
	untilTimeout = math.MaxInt
)

// retryPolicy says whether a failed attempt may be repeated. It is zero for a success, and for an error that a retry cannot fix.
type retryPolicy struct {
	maxAttempts int
	// mayHaveWritten is true if the server may have acted on the request in spite of the failure.
	mayHaveWritten bool
}

// classify returns the retry policy for the outcome of an attempt. reachedBefore says whether the server has ever responded.
func classify(result outcome, reachedBefore bool) retryPolicy {
	switch result.code {
	case 0:
		return retryPolicy{maxAttempts: attemptsForNetworkError(result.err, reachedBefore), mayHaveWritten: result.sent}
	case http.StatusTooManyRequests:
		return retryPolicy{maxAttempts: untilTimeout}
	case http.StatusInternalServerError:
		return classifyInternalError(result)
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return retryPolicy{maxAttempts: untilTimeout, mayHaveWritten: true}
	}
	return retryPolicy{}
}

// classifyInternalError returns the retry policy for a 500. It goes by the message, because the API server also uses that
// status for invalid requests and for admission webhooks that are not up yet.
func classifyInternalError(result outcome) retryPolicy {
	bodyHas := func(text string) bool { return bytes.Contains(result.body, []byte(text)) }
	hasRetryAfter := result.response != nil && result.response.Header.Get("Retry-After") != ""
	switch {
	case bodyHas("failed calling webhook"):
		return retryPolicy{maxAttempts: untilTimeout}
	case bodyHas("failed to create typed"), bodyHas("failed to create manager"):
		return retryPolicy{}
	case bodyHas("etcdserver: request is too large"), bodyHas("larger than max"):
		return retryPolicy{}
	case bodyHas("etcdserver:"), bodyHas("conversion webhook"), hasRetryAfter:
		return retryPolicy{maxAttempts: untilTimeout, mayHaveWritten: true}
	}
	return retryPolicy{maxAttempts: fewAttempts, mayHaveWritten: true}
}

// attemptsForNetworkError returns how many attempts a request gets that failed with no response. A server that has responded
// before is probably restarting, so it is waited for. One that never has may be a wrong address.
func attemptsForNetworkError(err error, reachedBefore bool) int {
	var (
		dns    *net.DNSError
		tunnel *tunnelError
	)
	switch {
	case isTLSFailure(err), strings.Contains(err.Error(), "invalid header field"):
		return 1
	case errors.As(err, &tunnel) && tunnel.code < http.StatusInternalServerError:
		return 1
	case reachedBefore, isTimeout(err):
		return untilTimeout
	case errors.As(err, &dns) && dns.IsNotFound:
		return 1
	}
	return fewAttempts
}

// isTLSFailure reports whether either side rejected the TLS handshake.
func isTLSFailure(err error) bool {
	var (
		verification *tls.CertificateVerificationError
		notTLS       tls.RecordHeaderError
	)
	return errors.As(err, &verification) || errors.As(err, &notTLS) || strings.Contains(err.Error(), "remote error: tls:")
}

// isTimeout reports whether err is a timeout at the network level, as when dialling.
func isTimeout(err error) bool {
	var network net.Error
	return errors.Is(err, syscall.ETIMEDOUT) || (errors.As(err, &network) && network.Timeout())
}

// retryAfter returns the delay in the Retry-After header, up to an hour. It is zero if the header gives no number of seconds.
func (o *outcome) retryAfter() time.Duration {
	if o.response == nil {
		return 0
	}
	seconds, _ := strconv.Atoi(o.response.Header.Get("Retry-After"))
	return time.Duration(min(seconds, 3600)) * time.Second
}

// shouldRetry reports whether the call gets another attempt after this result.
// A write that the server may have acted on gets none: its caller must first read the object.
func (c *call) shouldRetry(result outcome) bool {
	path := c.request.URL.Path
	if result.code == http.StatusTooManyRequests && strings.HasSuffix(path, "/eviction") {
		// A PodDisruptionBudget blocks the eviction. The drain retries that, with its own deadline.
		return false
	}
	if result.retryPolicy.mayHaveWritten && c.hasSideEffects() {
		return false
	}
	maxAttempts := result.retryPolicy.maxAttempts
	failsFast, _ := c.request.Context().Value(failFastKey{}).(func(string) bool)
	if failsFast != nil && result.code >= http.StatusInternalServerError && failsFast(path) {
		maxAttempts = 2
	}
	return result.attempts < maxAttempts
}

type failFastKey struct{}

// FailFast returns a context in which a request gets only one retry after a 5xx response, if matches is true of its path.
func FailFast(ctx context.Context, matches func(path string) bool) context.Context {
	return context.WithValue(ctx, failFastKey{}, matches)
}
