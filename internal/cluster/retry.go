package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// aFewAttempts take about a second and a half, for faults that seldom heal.
	aFewAttempts = 5
	untilLimit   = math.MaxInt
)

// fault is what a failed attempt means for the next. It is zero for a success and for a plain refusal.
type fault struct {
	attempts   int
	maybeActed bool
}

func classify(result outcome, reachedBefore bool) fault {
	switch result.code {
	case 0:
		return fault{attempts: attemptsAfter(result.err, reachedBefore), maybeActed: result.sent}
	case http.StatusTooManyRequests:
		return fault{attempts: untilLimit}
	case http.StatusInternalServerError:
		return classifyInternal(result)
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return fault{attempts: untilLimit, maybeActed: true}
	}
	return fault{}
}

// classifyInternal sorts out a 500, which the API server also gives for mistakes in the request.
func classifyInternal(result outcome) fault {
	says := func(words string) bool { return bytes.Contains(result.body, []byte(words)) }
	switch {
	case says("failed calling webhook"):
		return fault{attempts: untilLimit}
	case says("failed to create typed"), says("failed to create manager"):
		return fault{}
	case says("etcdserver: request is too large"), says("larger than max"):
		return fault{}
	case says("etcdserver:"), says("conversion webhook"), result.response != nil && result.response.Header.Get("Retry-After") != "":
		return fault{attempts: untilLimit, maybeActed: true}
	}
	return fault{attempts: aFewAttempts, maybeActed: true}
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
	return aFewAttempts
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

func backOff(result outcome) time.Duration {
	wait := min(100*time.Millisecond<<min(result.attempts-1, 5), 2*time.Second)
	if result.response != nil {
		if seconds, err := strconv.Atoi(result.response.Header.Get("Retry-After")); err == nil {
			wait = max(wait, time.Duration(min(seconds, 3600))*time.Second)
		}
	}
	return wait + rand.N(wait/4) //nolint:gosec // Jitter.
}

type pastBrokenKey struct{}

// PastBrokenAPIs is for a discovery of every group, which must not wait for an aggregated API that is down.
func PastBrokenAPIs(ctx context.Context) context.Context {
	return context.WithValue(ctx, pastBrokenKey{}, true)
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
