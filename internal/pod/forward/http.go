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
	// Timeout bounds the request with its redirects and its answer.
	Timeout time.Duration
}

// Response is the last answer, whole.
type Response struct {
	Status     int
	Header     http.Header
	Body       []byte
	URL        string
	Redirected bool
}

// Do sends the request once. It follows redirects only of a GET or a HEAD, and only within the target.
func (t Target) Do(ctx context.Context, e Endpoint, r Request) (*Response, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("no whole answer came within the timeout of %s, and the server may have acted", r.Timeout))
	defer cancel()
	request, err := t.newRequest(ctx, e, r)
	if err != nil {
		return nil, err
	}
	answer := &Response{}
	// A connection that is never reused is also never a reason for the transport to send again.
	transport := &http.Transport{
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return e.Dial(ctx) },
		TLSClientConfig: r.TLS, DisableKeepAlives: true,
	}
	response, err := follow(transport, request)
	if err == nil {
		defer response.Body.Close()
		answer.Status = response.StatusCode
		answer.Header = response.Header
		answer.URL = response.Request.URL.String()
		answer.Redirected = response.Request != request
		answer.Body, err = file.ReadAll(response.Body)
	}
	switch {
	case err == nil:
		return answer, nil
	case errors.Is(err, file.ErrTooLarge):
		err = fmt.Errorf("the answer passes the limit of %d MiB; fetch it through k8s_port_forward", file.MaxSize>>20)
	case errors.As(err, new(tls.RecordHeaderError)):
		err = fmt.Errorf("%w; if the port speaks plain HTTP, set scheme to http", err)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the connection ended before the answer was whole, and the server may have acted")
	}
	return nil, fmt.Errorf("port %d of %s: %w", e.PodPort, e.Container, cmp.Or(context.Cause(ctx), err))
}

// newRequest names the host as a client in the cluster would.
func (t Target) newRequest(ctx context.Context, e Endpoint, r Request) (*http.Request, error) {
	scheme := "http"
	host := "localhost"
	usualPort := int32(80)
	if r.TLS != nil {
		scheme = "https"
		usualPort = 443
	}
	if t.Service != "" {
		host = t.Service + "." + t.Namespace + ".svc"
	}
	if e.Port != usualPort {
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
