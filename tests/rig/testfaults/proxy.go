package testfaults

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Proxy is an HTTP proxy that tunnels to one server, whichever name is asked for.
type Proxy struct {
	*httptest.Server

	mu      sync.Mutex
	tunnels []http.Header
}

// NewProxy starts a Proxy to the server at an https URL.
func NewProxy(t testing.TB, server string) *Proxy {
	t.Helper()
	p := &Proxy{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.tunnels = append(p.tunnels, r.Header)
		p.mu.Unlock()
		upstream, err := new(net.Dialer).DialContext(r.Context(), "tcp", strings.TrimPrefix(server, "https://"))
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer func() { _ = upstream.Close() }()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(client, upstream)
			_ = client.Close()
		}()
		_, _ = io.Copy(upstream, client)
	}))
	t.Cleanup(p.Close)
	return p
}

// Tunnels returns the headers of each CONNECT so far.
func (p *Proxy) Tunnels() []http.Header {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.tunnels)
}
