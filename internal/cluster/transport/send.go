package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"kubeplay/internal/cluster/credential"
)

// maxFailureBody is how much of an error response is read.
const maxFailureBody = 4 << 20

// outcome is the result of one attempt.
type outcome struct {
	response *http.Response
	err      error
	// code is the HTTP status, or zero if no complete response arrived.
	code int
	// body is the whole response body, unless streaming is set.
	body []byte
	// streaming is true if the response's body is still open, for the caller to read.
	streaming bool
	// sent is true if the request may have reached the server.
	sent bool

	// queued is how long the attempt waited for the limiter.
	queued time.Duration
	// attempts is the number of attempts so far, including this one.
	attempts    int
	retryPolicy retryPolicy
	// timedOut is true if the idle timeout ended the attempt, or if the request timeout leaves no time for another.
	timedOut bool
	// cancelled is true if the caller's context has ended.
	cancelled bool
}

// send makes one attempt, under the limiter and its idle timeout.
// For a stream, both end when the response's headers arrive, so its body can be read for any length of time.
func (t *transport) send(call *call, current *credential.Credential) outcome {
	ctx, cancel := context.WithCancelCause(call.request.Context())
	var result outcome
	queued := time.Now()
	permit, err := t.Link.limiter.acquire(ctx, len(call.body), t.Timeout, func() { cancel(errIdleTimeout) })
	if err == nil {
		defer permit.release()
		result = t.sendWithPermit(ctx, call, current, permit)
		result.queued = permit.started.Sub(queued)
	} else {
		cancel(err)
	}
	switch {
	case result.streaming:
		result.response.Body = &cancelOnClose{result.response.Body, func() { cancel(nil) }}
		return result
	case errors.Is(context.Cause(ctx), errIdleTimeout):
		// Any response is dropped, because a server that sees the client disconnect may end a truncated body cleanly.
		result = outcome{err: errIdleTimeout, timedOut: true, sent: result.sent}
	case ctx.Err() != nil:
		result = outcome{err: ctx.Err(), cancelled: true}
	}
	cancel(nil)
	return result
}

// sendWithPermit makes one attempt at a request: it adds the credential, sends the request and receives the response.
// It tells the limiter's permit whenever data is sent or received.
func (t *transport) sendWithPermit(ctx context.Context, call *call, current *credential.Credential, permit *permit) outcome {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request := call.newRequest(ctx, permit.onSend)
	if current.Token != "" {
		request.Header.Set("Authorization", "Bearer "+current.Token)
	} else if t.Password != "" {
		request.SetBasicAuth(t.Username, t.Password)
	}
	if call.isUpgrade() && t.upgrader != nil {
		return t.upgrade(request, current)
	}
	response, err := t.Link.transportFor(current.Certificate).RoundTrip(request) //nolint:bodyclose // By receive, or by the caller.
	if err != nil {
		return outcome{err: err, sent: connected.Load()}
	}
	permit.onReceive()
	t.contact.made.Store(true) // The outcome does not show this if the body is then cut off.
	if !call.isStream() {
		response.Body = progressReader{response.Body, permit.onReceive}
	}
	return receive(response, call.isStream())
}

// receive turns a response into an outcome. Unless it is a successful stream, its body is read into memory, so that a request
// whose response is cut off can be retried.
func receive(response *http.Response, stream bool) outcome {
	result := outcome{response: response, code: response.StatusCode, sent: true}
	failed := response.StatusCode >= http.StatusMultipleChoices
	if stream && !failed {
		result.streaming = true
		return result
	}
	network := response.Body
	defer func() { _ = network.Close() }()
	reader := io.Reader(network)
	if failed {
		reader = io.LimitReader(network, maxFailureBody)
	}
	body, err := io.ReadAll(reader)
	if err != nil {
		return outcome{err: err, sent: true}
	}
	result.setBody(body)
	return result
}

// setBody replaces the response's body with one in memory.
func (o *outcome) setBody(body []byte) {
	o.body = body
	o.response.Body = io.NopCloser(bytes.NewReader(body))
	o.response.ContentLength = int64(len(body))
	o.response.Header.Del("Content-Length")
}

// cancelOnClose is the body of a stream. Closing it releases the attempt's context.
type cancelOnClose struct {
	io.ReadCloser
	cancel func()
}

func (c *cancelOnClose) Close() error {
	defer c.cancel()
	return c.ReadCloser.Close()
}
