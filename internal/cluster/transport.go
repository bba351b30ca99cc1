package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"

	"kubeplay/internal/cluster/credential"
	"kubeplay/internal/notice"
	"kubeplay/internal/pause"
)

// transport gives each request its credential, time limit and retries, and explains its failure.
type transport struct {
	client *Client
	// upgrader is the dialer that a WebSocket or SPDY stream brings with it.
	upgrader http.RoundTripper
}

var errTimeLimit = errors.New("request_timeout has passed")

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	c := t.client
	call, err := newCall(request)
	if err != nil {
		return nil, err
	}
	if to := request.URL; !sameServer(to, c.link.url) {
		return nil, fmt.Errorf("%s redirected to %s://%s, and its credentials go nowhere else: is this the API server's address?",
			c.link.Server, to.Scheme, to.Host)
	}
	result, err := t.authenticated(call)
	if err != nil {
		return nil, err
	}
	if result.response != nil {
		warnings, _ := utilnet.ParseWarningHeaders(result.response.Header["Warning"])
		for _, warning := range warnings {
			if warning.Code == 299 && warning.Text != "" {
				notice.Warn(request.Context(), "%s", warning.Text)
			}
		}
	}
	return c.explain(call, result)
}

// maxRenewals bounds the renewals for one request.
const maxRenewals = 4

// authenticated renews a credential that the server refuses: once, or a few times if earlier ones were good.
func (t *transport) authenticated(call *call) (outcome, error) {
	c, ctx := t.client, call.request.Context()
	var refused *credential.Credential
	for renewals := 0; ; renewals++ {
		proof, err := c.credential(ctx, refused)
		if err != nil {
			return outcome{}, err
		}
		result := t.limited(call, proof)
		if result.code >= http.StatusOK && result.code < http.StatusMultipleChoices {
			c.link.accepted.Store(true)
		}
		if result.code != http.StatusUnauthorized || c.login == nil || c.hopeless.Load() == proof {
			return result, nil
		}
		if refused != nil && (!c.link.accepted.Load() || proof.Token == refused.Token || renewals == maxRenewals) {
			c.hopeless.Store(proof)
			return result, nil
		}
		refused = proof
	}
}

// limited bounds the attempts by the request timeout. The body of a stream is read after that, with no limit.
func (t *transport) limited(call *call, proof *credential.Credential) outcome {
	ctx, cancel := context.WithCancelCause(call.request.Context())
	timer := time.AfterFunc(t.client.timeout, func() { cancel(errTimeLimit) })
	defer timer.Stop()
	result := t.retrying(ctx, call, proof)
	if result.open {
		result.response.Body = &cancelOnClose{result.response.Body, func() { cancel(nil) }}
	} else {
		cancel(nil)
	}
	return result
}

func (t *transport) retrying(ctx context.Context, call *call, proof *credential.Credential) outcome {
	var last outcome
	for attempt := 1; ; attempt++ {
		result := t.sendPastSilence(ctx, call, proof)
		result.attempts = attempt
		if result.code != 0 {
			t.client.link.reached.Store(true)
		} else if result.err != nil && ctx.Err() != nil {
			if result.sent && errors.Is(context.Cause(ctx), errTimeLimit) {
				t.noteLostAnswer(ctx, call)
			}
			return interrupted(ctx, result, last)
		}
		fault := classify(result, t.client.link.reached.Load())
		if fault.maybeActed {
			t.noteLostAnswer(ctx, call)
		}
		if !call.mayRetry(result, fault) {
			result.uncertain = fault.maybeActed && call.changes() && !call.repeatable()
			return result
		}
		last = result
		if pause.For(ctx, backOff(result)) != nil {
			return interrupted(ctx, result, last)
		}
	}
}

// interrupted prefers the last real failure to the attempt that the limit cut short.
func interrupted(ctx context.Context, cut, last outcome) outcome {
	if !errors.Is(context.Cause(ctx), errTimeLimit) {
		return outcome{err: ctx.Err(), cancelled: true}
	}
	if last.attempts == 0 {
		return outcome{err: errTimeLimit, timedOut: true, sent: cut.sent}
	}
	last.timedOut = true
	return last
}
