package cluster

import (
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
	result, err := t.exchange(call)
	if err != nil {
		return nil, err
	}
	if result.code == http.StatusOK && request.Method == http.MethodGet && result.response.Header.Get("X-Cache") == "HIT" {
		return t.pastCache(call, result)
	}
	return c.explain(call, result)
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
	c, ctx := t.client, call.request.Context()
	var refused *credential.Credential
	for renewals := 0; ; renewals++ {
		proof, err := c.credential(ctx, refused)
		if err != nil {
			return outcome{}, err
		}
		result := t.retrying(call, proof)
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

// retrying starts no attempt once the request timeout has passed.
func (t *transport) retrying(call *call, proof *credential.Credential) outcome {
	link, deadline := t.client.link, time.Now().Add(t.client.timeout)
	for attempt := 1; ; attempt++ {
		started := time.Now()
		result := t.send(call, proof)
		result.attempts, deadline = attempt, deadline.Add(result.queued)
		call.trace(result, time.Since(started))
		if result.code != 0 {
			link.reached.Store(true)
		}
		result.fault = classify(result, link.reached.Load())
		if result.cancelled || result.timedOut || !call.mayRetry(result, result.fault) {
			return result
		}
		if err := pause.For(call.request.Context(), min(backOff(result), time.Until(deadline))); err != nil {
			return outcome{err: call.request.Context().Err(), cancelled: true}
		}
		if result.timedOut = !time.Now().Before(deadline); result.timedOut {
			return result
		}
	}
}
