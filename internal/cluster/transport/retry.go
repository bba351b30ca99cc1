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

const (
	// fewAttempts take about a second and a half, for faults that seldom heal.
	fewAttempts = 5
	untilLimit  = math.MaxInt
)

// retryPolicy is what a failed attempt means for the next. It is zero for a success and for a plain refusal.
type retryPolicy struct {
	attempts       int
	mayHaveWritten bool
}

func classify(result outcome, reachedBefore bool) retryPolicy {
	switch result.code {
	case 0:
		return retryPolicy{attempts: attemptsAfter(result.err, reachedBefore), mayHaveWritten: result.sent}
	case http.StatusTooManyRequests:
		return retryPolicy{attempts: untilLimit}
	case http.StatusInternalServerError:
		return classifyInternal(result)
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return retryPolicy{attempts: untilLimit, mayHaveWritten: true}
	}
	return retryPolicy{}
}

// classifyInternal sorts out a 500, which the API server also gives for mistakes in the request.
func classifyInternal(result outcome) retryPolicy {
	says := func(words string) bool { return bytes.Contains(result.body, []byte(words)) }
	switch {
	case says("failed calling webhook"):
		return retryPolicy{attempts: untilLimit}
	case says("failed to create typed"), says("failed to create manager"):
		return retryPolicy{}
	case says("etcdserver: request is too large"), says("larger than max"):
		return retryPolicy{}
	case says("etcdserver:"), says("conversion webhook"), result.response != nil && result.response.Header.Get("Retry-After") != "":
		return retryPolicy{attempts: untilLimit, mayHaveWritten: true}
	}
	return retryPolicy{attempts: fewAttempts, mayHaveWritten: true}
}

func attemptsAfter(err error, reachedBefore bool) int {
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
		return untilLimit
	case errors.As(err, &dns) && dns.IsNotFound:
		return 1
	}
	return fewAttempts
}

func isTLSFailure(err error) bool {
	var (
		verification *tls.CertificateVerificationError
		notTLS       tls.RecordHeaderError
	)
	return errors.As(err, &verification) || errors.As(err, &notTLS) || strings.Contains(err.Error(), "remote error: tls:")
}

func isTimeout(err error) bool {
	var network net.Error
	return errors.Is(err, syscall.ETIMEDOUT) || (errors.As(err, &network) && network.Timeout())
}

// retryAfter is the delay that the server asks for, if any.
func (o *outcome) retryAfter() time.Duration {
	if o.response == nil {
		return 0
	}
	seconds, _ := strconv.Atoi(o.response.Header.Get("Retry-After"))
	return time.Duration(min(seconds, 3600)) * time.Second
}

type failFastKey struct{}

// FailFast gives a request for one of the chosen paths only one more attempt after a server error.
func FailFast(ctx context.Context, chosen func(path string) bool) context.Context {
	return context.WithValue(ctx, failFastKey{}, chosen)
}

// LostError says that a write has no answer that tells whether the server carried it out.
type LostError struct {
	error
	// Attempts is how often a write that meets this fault is worth sending.
	Attempts int
}

func (e *LostError) Unwrap() error { return e.error }

// IsLost reports whether err is a LostError.
func IsLost(err error) bool {
	_, lost := errors.AsType[*LostError](err)
	return lost
}
