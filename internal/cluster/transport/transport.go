// Package transport gives each request to a cluster its credential, time limit and retries, and explains its failure.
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

// Client is one task's settings for its requests.
type Client struct {
	Link *Link
	// Timeout bounds the silence in each request, and its retries.
	Timeout time.Duration
	// Credential returns what to send now. Rejected, if not nil, is one that the server has just refused.
	Credential func(ctx context.Context, rejected *credential.Credential) (*credential.Credential, error)
	// Renewable says that Credential may have another for one that was refused.
	Renewable bool
	// Username and Password are sent if the credential has no token.
	Username, Password string
	// OnUnauthorized says what to do about a 401.
	OnUnauthorized func() string

	// rejected is a credential that was refused although just renewed, so renewing again is no use.
	rejected atomic.Pointer[credential.Credential]
}

// Wrap is a rest.Config's WrapTransport. It uses the given dialer only for a WebSocket or SPDY stream.
func (c *Client) Wrap(upgrader http.RoundTripper) http.RoundTripper {
	return &transport{Client: c, upgrader: upgrader}
}

type transport struct {
	*Client
	upgrader http.RoundTripper
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	call, err := newCall(request)
	if err != nil {
		return nil, err
	}
	if to := request.URL; !SameServer(to, t.Link.Parsed) {
		return nil, fmt.Errorf("%s redirected to %s://%s, and its credentials go nowhere else: is this the API server's address?",
			t.Link.Server, to.Scheme, to.Host)
	}
	result, err := t.exchange(call)
	if err != nil {
		return nil, err
	}
	if result.code == http.StatusOK && request.Method == http.MethodGet && result.response.Header.Get("X-Cache") == "HIT" {
		return t.pastCache(call, result)
	}
	return t.explain(call, result)
}

// exchange sends a request with its retries, and passes the server's warnings on.
func (t *transport) exchange(call *call) (outcome, error) {
	result, err := t.authenticated(call)
	if result.response != nil {
		warnings, _ := utilnet.ParseWarningHeaders(result.response.Header["Warning"])
		for _, warning := range warnings {
			if warning.Code == 299 && warning.Text != "" {
				notice.Warn(call.request.Context(), "%s", warning.Text)
			}
		}
	}
	return result, err
}

// maxRenewals bounds the renewals for one request.
const maxRenewals = 4

// authenticated renews a credential that the server refuses: once, or a few times if earlier ones were good.
func (t *transport) authenticated(call *call) (outcome, error) {
	ctx := call.request.Context()
	var refused *credential.Credential
	for renewals := 0; ; renewals++ {
		current, err := t.Credential(ctx, refused)
		if err != nil {
			return outcome{}, err
		}
		result := t.retrying(call, current)
		if result.code >= http.StatusOK && result.code < http.StatusMultipleChoices {
			t.Link.accepted.Store(true)
		}
		if result.code != http.StatusUnauthorized || !t.Renewable || t.rejected.Load() == current {
			return result, nil
		}
		if refused != nil && (!t.Link.accepted.Load() || current.Token == refused.Token || renewals == maxRenewals) {
			t.rejected.Store(current)
			return result, nil
		}
		refused = current
	}
}

// retrying starts no attempt once the request timeout has passed.
func (t *transport) retrying(call *call, current *credential.Credential) outcome {
	link := t.Link
	deadline := time.Now().Add(t.Timeout)
	nextDelay := backoff.Jittered(100*time.Millisecond, 2*time.Second, 0.25)
	for attempt := 1; ; attempt++ {
		started := time.Now()
		result := t.send(call, current)
		result.attempts = attempt
		deadline = deadline.Add(result.queued)
		call.trace(result, time.Since(started))
		if result.code != 0 {
			link.reached.Store(true)
		}
		result.retryPolicy = classify(result, link.reached.Load())
		if result.cancelled || result.timedOut || !call.mayRetry(result, result.retryPolicy) {
			return result
		}
		if err := parallel.Sleep(call.request.Context(), min(max(nextDelay(), result.retryAfter()), time.Until(deadline))); err != nil {
			return outcome{err: call.request.Context().Err(), cancelled: true}
		}
		result.timedOut = !time.Now().Before(deadline)
		if result.timedOut {
			return result
		}
	}
}
