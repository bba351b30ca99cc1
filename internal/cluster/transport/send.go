package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/streaming/pkg/httpstream"

	"kubeplay/internal/cluster/credential"
)

const maxFailureBody = 4 << 20

// outcome is how an attempt ended.
type outcome struct {
	response *http.Response
	err      error
	// code is the HTTP status, or zero if no whole answer came.
	code int
	// body is the whole answer, unless open says that it is a stream still to be read.
	body []byte
	open bool
	// sent says that the request may have reached the server.
	sent bool

	queued              time.Duration
	attempts            int
	retryPolicy         retryPolicy
	timedOut, cancelled bool
}

// send makes one attempt. The body of a stream is read after it, with no limit.
func (t *transport) send(call *call, current *credential.Credential) outcome {
	ctx, cancel := context.WithCancelCause(call.request.Context())
	var result outcome
	queued := time.Now()
	exchange, err := t.Link.limiter.begin(ctx, len(call.body), t.Timeout, func() { cancel(errSilence) })
	if err == nil {
		defer exchange.end()
		result = t.roundTrip(ctx, call, current, exchange)
		result.queued = exchange.started.Sub(queued)
	} else {
		cancel(err)
	}
	switch {
	case result.open:
		result.response.Body = &cancelOnClose{result.response.Body, func() { cancel(nil) }}
		return result
	// A server that sees us hang up may end its answer neatly, though it is not whole.
	case errors.Is(context.Cause(ctx), errSilence):
		result = outcome{err: errSilence, timedOut: true, sent: result.sent}
	case ctx.Err() != nil:
		result = outcome{err: ctx.Err(), cancelled: true}
	}
	cancel(nil)
	return result
}

func (t *transport) roundTrip(ctx context.Context, call *call, current *credential.Credential, exchange *exchange) outcome {
	var connected atomic.Bool
	request := call.copy(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), exchange.sending)
	if current.Token != "" {
		request.Header.Set("Authorization", "Bearer "+current.Token)
	} else if t.Password != "" {
		request.SetBasicAuth(t.Username, t.Password)
	}
	if call.upgrades() && t.upgrader != nil {
		return t.upgrade(request, current)
	}
	response, err := t.Link.transportFor(current.Certificate).RoundTrip(request) //nolint:bodyclose // By receive, or by the caller.
	if err != nil {
		return outcome{err: err, sent: connected.Load()}
	}
	exchange.answering()
	if !call.streams() {
		response.Body = watched{response.Body, exchange.answering}
	}
	return receive(response, call.streams())
}

// receive reads an ordinary answer whole, so that one that breaks off can be asked for again.
func receive(response *http.Response, stream bool) outcome {
	result := outcome{response: response, code: response.StatusCode, sent: true}
	failed := response.StatusCode >= http.StatusMultipleChoices
	if stream && !failed {
		result.open = true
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

func (o *outcome) setBody(body []byte) {
	o.body = body
	o.response.Body = io.NopCloser(bytes.NewReader(body))
	o.response.ContentLength = int64(len(body))
	o.response.Header.Del("Content-Length")
}

// upgrade runs aside, since neither stream dialer heeds its context while it waits for the answer.
func (t *transport) upgrade(request *http.Request, current *credential.Credential) outcome {
	if config, _ := utilnet.TLSClientConfig(t.upgrader); config != nil && current.Certificate != nil {
		present(config, current.Certificate)
	}
	done := make(chan outcome, 1)
	go func() {
		response, err := t.upgrader.RoundTrip(request) //nolint:bodyclose // By receive, or by the caller.
		if err == nil {
			done <- receive(response, true)
			return
		}
		network, _ := errors.AsType[*net.OpError](err)
		result := outcome{err: err, sent: network == nil || network.Op != "dial"}
		if refusal := refusedUpgrade(err); refusal != nil {
			result.code = int(refusal.ErrStatus.Code)
		} else if status := refusedByProxy.FindStringSubmatch(err.Error()); status != nil {
			result.code, _ = strconv.Atoi(status[1])
		}
		done <- result
	}()
	select {
	case result := <-done:
		return result
	case <-request.Context().Done():
		return outcome{err: request.Context().Err(), sent: true}
	}
}

// refusedByProxy finds the code of a refusal with no Status, which the WebSocket dialer keeps only in words.
var refusedByProxy = regexp.MustCompile(`bad handshake \((\d{3})`)

// refusedUpgrade returns the server's answer, which the WebSocket dialer turns into an error.
func refusedUpgrade(err error) *apierrors.StatusError {
	var failure *httpstream.UpgradeFailureError
	var status *apierrors.StatusError
	if errors.As(err, &failure) && errors.As(failure.Cause, &status) {
		return status
	}
	return nil
}

type cancelOnClose struct {
	io.ReadCloser
	cancel func()
}

func (c *cancelOnClose) Close() error {
	defer c.cancel()
	return c.ReadCloser.Close()
}
