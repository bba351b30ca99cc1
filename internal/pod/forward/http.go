package forward

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"kubeplay/internal/base/file"
)

// Request is one HTTP request to a Target.
type Request struct {
	Method string
	// Path may have a query.
	Path   string
	Header http.Header
	Body   []byte
	// TLS is nil for plain HTTP.
	TLS *tls.Config
	// Timeout bounds the request with its redirects and its response.
	Timeout time.Duration
}

// Response is the response after any redirects, with its whole body.
type Response struct {
	Status     int
	Header     http.Header
	Body       []byte
	URL        string
	Redirected bool
}

// Do sends the request once. It follows redirects only of a GET or a HEAD, and only within the target.
func (t Target) Do(ctx context.Context, e Endpoint, r Request) (*Response, error) {
	timedOut := fmt.Errorf("no complete response came within the timeout of %s, and the server may have acted", r.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, timedOut)
	defer cancel()
	request, err := t.newRequest(ctx, e, r)
	if err != nil {
		return nil, err
	}
	result := &Response{}
	// The transport retries a request only on a reused connection, so none is reused.
	transport := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return e.Dial(ctx) },
		TLSClientConfig:   r.TLS,
		DisableKeepAlives: true,
	}
	response, err := follow(transport, request)
	if err == nil {
		defer response.Body.Close()
		result.Status = response.StatusCode
		result.Header = response.Header
		result.URL = response.Request.URL.String()
		result.Redirected = response.Request != request
		result.Body, err = file.ReadAll(response.Body)
	}
	switch {
	case err == nil:
		return result, nil
	case errors.Is(err, file.ErrTooLarge):
		err = fmt.Errorf("the response is over the limit of %d MiB; fetch it through k8s_port_forward", file.MaxSize>>20)
	case errors.As(err, new(tls.RecordHeaderError)):
		err = fmt.Errorf("%w; if the port speaks plain HTTP, set scheme to http", err)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the connection ended before the response was complete, and the server may have acted")
	}
	return nil, fmt.Errorf("port %d of %s: %w", e.PodPort, e.Container, cmp.Or(context.Cause(ctx), err))
}

// newRequest builds the HTTP request, with the Host that a client inside the cluster would send.
func (t Target) newRequest(ctx context.Context, e Endpoint, r Request) (*http.Request, error) {
	scheme := "http"
	host := "localhost"
	defaultPort := int32(80)
	if r.TLS != nil {
		scheme = "https"
		defaultPort = 443
	}
	if t.Service != "" {
		host = t.Service + "." + t.Namespace + ".svc"
	}
	if e.Port != defaultPort {
		host = fmt.Sprintf("%s:%d", host, e.Port)
	}
	address, err := addressOf(scheme+"://"+host, r.Path)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, address.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.Header = r.Header
	request.Host = cmp.Or(r.Header.Get("Host"), host)
	return request, nil
}
