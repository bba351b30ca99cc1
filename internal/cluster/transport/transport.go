// Package transport gives each request to a cluster its credential, idle timeout and retries, and explains its failure.
//
// A request passes through these layers, from the outside in: RoundTrip, sendWithRenewal, sendWithRetries and send.
package transport

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"

	"kubeplay/internal/base/backoff"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster/credential"
)

// Client holds one task's settings for its requests.
type Client struct {
	Link *Link
	// Timeout is the idle timeout of each attempt, and also the time after which no retry starts.
	Timeout time.Duration
	// Credential returns the credential to send now. rejected, if not nil, is one that has just got a 401.
	Credential func(ctx context.Context, rejected *credential.Credential) (*credential.Credential, error)
	// Renewable is true if Credential may be able to replace a rejected credential.
	Renewable bool
	// Username and Password are sent if the credential has no token.
	Username, Password string
	// OnUnauthorized returns the hint to add to a 401.
	OnUnauthorized func() string

	// rejected is a credential that got a 401 just after it was renewed. Later requests do not renew it again.
	rejected atomic.Pointer[credential.Credential]
	contact  contact
}

// Wrap returns the client's http.RoundTripper, and serves as a rest.Config's WrapTransport.
// It uses upgrader only to open WebSocket and SPDY connections. Every other request uses the link's connections.
func (c *Client) Wrap(upgrader http.RoundTripper) http.RoundTripper {
	return &transport{Client: c, upgrader: upgrader}
}

// transport is the http.RoundTripper that Wrap returns.
type transport struct {
	*Client
	upgrader http.RoundTripper
}

// RoundTrip sends a request to the link's server. It rejects a request for any other server, so that a redirect cannot leak
// the credential.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	call, err := newCall(request)
	if err != nil {
		return nil, err
	}
	if to := request.URL; !SameServer(to, t.Link.Parsed) {
		return nil, fmt.Errorf("%s redirected to %s://%s, and its credentials go nowhere else: is this the API server's address?",
			t.Link.Server, to.Scheme, to.Host)
	}
	result, err := t.do(call)
	if err != nil {
		return nil, err
	}
	if result.code == http.StatusOK && request.Method == http.MethodGet && result.response.Header.Get("X-Cache") == "HIT" {
		return t.bypassCache(call, result)
	}
	return t.explain(call, result)
}

// do sends a call with its renewals and retries, and adds the server's warnings to the task.
// It returns an error only if it cannot get a credential. Any other failure is in the outcome.
func (t *transport) do(call *call) (outcome, error) {
	result, err := t.sendWithRenewal(call)
	if result.response != nil {
		warnings, _ := utilnet.ParseWarningHeaders(result.response.Header["Warning"])
		for _, warning := range warnings {
			if warning.Code == kubernetesWarningCode && warning.Text != "" {
				notice.Warn(call.request.Context(), "%s", warning.Text)
			}
		}
	}
	return result, err
}

const (
	// kubernetesWarningCode is the code of the Warning headers that the API server sends.
	kubernetesWarningCode = 299
	// maxRenewals is how many times one request may renew its credential.
	maxRenewals = 4
)

// sendWithRenewal sends a call, and after a 401 sends it again with a renewed credential.
// It renews only once, unless the server has accepted a credential before and each renewal gives a different token.
func (t *transport) sendWithRenewal(call *call) (outcome, error) {
	ctx := call.request.Context()
	var previous *credential.Credential
	for renewals := 0; ; renewals++ {
		current, err := t.Credential(ctx, previous)
		if err != nil {
			return outcome{}, err
		}
		result := t.sendWithRetries(call, current)
		if result.code >= http.StatusOK && result.code < http.StatusMultipleChoices {
			t.Link.accepted.Store(true)
		}
		if result.code != http.StatusUnauthorized || !t.Renewable || t.rejected.Load() == current {
			return result, nil
		}
		if previous != nil {
			renewAgain := t.Link.accepted.Load() && current.Token != previous.Token && renewals < maxRenewals
			if !renewAgain {
				t.rejected.Store(current)
				return result, nil
			}
		}
		previous = current
	}
}

// sendWithRetries sends a call, with backoff, until it succeeds or may not be retried, and returns the last outcome.
// It starts no attempt after the request timeout. Time spent waiting for the limiter does not count towards that.
func (t *transport) sendWithRetries(call *call, current *credential.Credential) outcome {
	ctx := call.request.Context()
	deadline := time.Now().Add(t.Timeout)
	nextDelay := backoff.Jittered(100*time.Millisecond, 2*time.Second, 0.25)
	for attempt := 1; ; attempt++ {
		started := time.Now()
		result := t.send(call, current)
		result.attempts = attempt
		deadline = deadline.Add(result.queued)
		call.trace(result, time.Since(started))
		t.contact.record(call, result)
		if result.code != 0 {
			t.Link.reached.Store(true)
		}
		result.retryPolicy = classify(result, t.Link.reached.Load())
		if result.cancelled || result.timedOut || !call.shouldRetry(result) {
			return result
		}
		delay := max(nextDelay(), result.retryAfter())
		if err := parallel.Sleep(ctx, min(delay, time.Until(deadline))); err != nil {
			return outcome{err: ctx.Err(), cancelled: true}
		}
		if !time.Now().Before(deadline) {
			result.timedOut = true
			return result
		}
	}
}
