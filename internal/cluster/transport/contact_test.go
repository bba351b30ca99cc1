package transport

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestUnreachable(t *testing.T) {
	forbid := func(*http.Request) (*http.Response, error) { return respond(http.StatusForbidden, ""), nil }
	slowBody := func(request *http.Request) (*http.Response, error) { return respondSlowly(request, 1, time.Hour), nil }
	for name, c := range map[string]struct {
		method string
		// servers take one request each, in turn.
		servers []fakeServer
		want    bool
	}{
		"no request":                  {http.MethodGet, nil, false},
		"a refused read":              {http.MethodGet, []fakeServer{breakWith(errRefused)}, true},
		"a refused write":             {http.MethodPost, []fakeServer{breakWith(errRefused)}, true},
		"an unknown host":             {http.MethodGet, []fakeServer{breakWith(&net.OpError{Op: "dial", Err: &net.DNSError{}})}, true},
		"a read that times out":       {http.MethodGet, []fakeServer{stall}, true},
		"a read that is dropped":      {http.MethodGet, []fakeServer{breakWith(io.EOF)}, true},
		"a proxy without a route":     {http.MethodGet, []fakeServer{breakWith(&tunnelError{http.StatusBadGateway})}, true},
		"a write that times out":      {http.MethodPost, []fakeServer{stall}, false},
		"a lost write, then refused":  {http.MethodPost, []fakeServer{breakWith(errReset), breakWith(errRefused)}, false},
		"a response, then refused":    {http.MethodGet, []fakeServer{forbid, breakWith(errRefused)}, false},
		"a body that times out":       {http.MethodGet, []fakeServer{slowBody}, false},
		"a bad certificate":           {http.MethodGet, []fakeServer{breakWith(&tls.CertificateVerificationError{Err: io.EOF})}, false},
		"a proxy that wants a login":  {http.MethodGet, []fakeServer{breakWith(&tunnelError{http.StatusProxyAuthRequired})}, false},
		"a token that cannot be sent": {http.MethodGet, []fakeServer{breakWith(errors.New("invalid header field value"))}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var server fakeServer
				client := newTestClient(t, func(request *http.Request) (*http.Response, error) { return server(request) })
				for _, server = range c.servers {
					do(t.Context(), client, c.method, podsPath, "")
				}
				wantEqual(t, "unreachable", client.Unreachable() != nil, c.want)
			})
		})
	}
}
