package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"testing"
	"time"

	"kubeplay/internal/cluster/credential"
)

const (
	testServer  = "http://cluster.test"
	testTimeout = 30 * time.Second
	podsPath    = "/api/v1/namespaces/a/pods"
)

// fakeServer stands in for the network and the API server. It works inside a synctest bubble.
type fakeServer func(*http.Request) (*http.Response, error)

// RoundTrip reports a connection to the request's trace, as http.Transport would, unless the fake fails to dial.
func (f fakeServer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := f(request)
	network, isNetwork := errors.AsType[*net.OpError](err)
	dialFailed := isNetwork && network.Op == "dial"
	if !dialFailed {
		httptrace.ContextClientTrace(request.Context()).GotConn(httptrace.GotConnInfo{})
	}
	return response, err
}

// newTestClient returns a client whose requests all go to server. It opens no socket.
func newTestClient(t *testing.T, server fakeServer) *Client {
	t.Helper()
	address, err := url.Parse(testServer)
	if err != nil {
		t.Fatal(err)
	}
	link, err := NewLink(Endpoint{Server: testServer, Parsed: address}, nil, nil, NewLimiter())
	if err != nil {
		t.Fatal(err)
	}
	link.transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("the test must not dial")
	}}
	link.transport.RegisterProtocol("http", server)
	return &Client{
		Link:    link,
		Timeout: testTimeout,
		Credential: func(context.Context, *credential.Credential) (*credential.Credential, error) {
			return &credential.Credential{Token: "token"}, nil
		},
		OnUnauthorized: func() string { return "Log in again" },
	}
}

// respond builds a response. The headers alternate between names and values.
func respond(code int, body string, headers ...string) *http.Response {
	response := &http.Response{
		StatusCode: code,
		Status:     fmt.Sprintf("%d %s", code, http.StatusText(code)),
		Header:     http.Header{},
		Body:       io.NopCloser(strings.NewReader(body)),
	}
	for i := 0; i < len(headers); i += 2 {
		response.Header.Add(headers[i], headers[i+1])
	}
	return response
}

// wait sleeps for delay, or until the request is cancelled.
func wait(request *http.Request, delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-request.Context().Done():
		return request.Context().Err()
	}
}

// stall never responds.
func stall(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

// slowBody is a response body that delivers one byte after each delay.
type slowBody struct {
	request *http.Request
	delay   time.Duration
	left    int
}

func (b *slowBody) Read(buffer []byte) (int, error) {
	if b.left == 0 {
		return 0, io.EOF
	}
	if err := wait(b.request, b.delay); err != nil {
		return 0, err
	}
	b.left--
	return copy(buffer, "x"), nil
}

// respondSlowly builds a 200 response of size bytes, which arrive one after each delay.
func respondSlowly(request *http.Request, size int, delay time.Duration) *http.Response {
	response := respond(http.StatusOK, "")
	response.Body = io.NopCloser(&slowBody{request: request, delay: delay, left: size})
	return response
}

// reply is what the transport's caller sees of a request.
type reply struct {
	code   int
	header http.Header
	body   string
	err    error
	// took is the time on the bubble's fake clock.
	took time.Duration
}

// do sends one request through the client, and reads the whole response.
func do(ctx context.Context, client *Client, method, path, body string) reply {
	request, err := http.NewRequestWithContext(ctx, method, client.Link.Server+path, strings.NewReader(body))
	if err != nil {
		return reply{err: err}
	}
	started := time.Now()
	response, err := client.Wrap(nil).RoundTrip(request)
	if err != nil {
		return reply{err: err, took: time.Since(started)}
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	return reply{code: response.StatusCode, header: response.Header, body: string(data), err: err, took: time.Since(started)}
}

func get(ctx context.Context, client *Client, path string) reply {
	return do(ctx, client, http.MethodGet, path, "")
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}
