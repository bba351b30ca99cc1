package transport

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func parseURL(t *testing.T, address string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestSameServer(t *testing.T) {
	for name, c := range map[string]struct {
		a, b string
		want bool
	}{
		"the default port of https": {"https://a.test", "https://a.test:443", true},
		"the default port of http":  {"http://a.test", "http://a.test:80", true},
		"another case and path":     {"https://A.test/x", "https://a.test/y", true},
		"another port":              {"https://a.test", "https://a.test:6443", false},
		"another scheme":            {"https://a.test:80", "http://a.test:80", false},
		"a subdomain":               {"https://a.test", "https://b.a.test", false},
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, "same", SameServer(parseURL(t, c.a), parseURL(t, c.b)), c.want) })
	}
}

func TestProxySecrets(t *testing.T) {
	proxy := Proxy{Parsed: parseURL(t, "http://me:p%40ss@proxy.test"), BasicAuth: "a:b"}
	wantEqual(t, "with a proxy", strings.Join(proxy.Secrets(), " "), "p@ss a:b")
	wantEqual(t, "with none", len(Proxy{}.Secrets()), 0)
}

func TestNewLinkRejectsInvalidPEM(t *testing.T) {
	_, err := NewLink(Endpoint{CA: []byte("junk")}, nil, nil, NewLimiter())
	wantError(t, err, "holds no PEM certificate")
	_, err = NewLink(Endpoint{}, []byte("junk"), []byte("junk"), NewLimiter())
	wantError(t, err, "cannot use the client certificate and key")
}

func TestTransportForReplacesPoolForNewCertificate(t *testing.T) {
	link, err := NewLink(Endpoint{}, nil, nil, NewLimiter())
	wantEqual(t, "error", err, nil)
	first := &tls.Certificate{}
	renewed := &tls.Certificate{}
	pool := link.transportFor(first)
	wantEqual(t, "pool for the same certificate", link.transportFor(first), pool)
	sent, _ := link.transportFor(renewed).TLSClientConfig.GetClientCertificate(nil)
	wantEqual(t, "certificate", sent, renewed)
}

func TestProxyRejectsTunnel(t *testing.T) {
	headers := make(chan http.Header, fewAttempts)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer proxy.Close()
	const server = "https://cluster.test"
	address := parseURL(t, proxy.URL)
	address.User = url.UserPassword("me", "pw")
	endpoint := Endpoint{Server: server, Parsed: parseURL(t, server), Proxy: Proxy{Parsed: address, BasicAuth: "a:b", UserAgent: "agent"}}
	link, err := NewLink(endpoint, nil, nil, NewLimiter())
	wantEqual(t, "error", err, nil)
	client := newTestClient(t, nil)
	client.Link = link

	got := get(t.Context(), client, podsPath)
	wantError(t, got.err, server+" (through the proxy "+address.Host+"): the proxy responded with 407")
	if len(headers) != 1 {
		t.Fatalf("the proxy got %d requests, want 1", len(headers))
	}
	header := <-headers
	wantEqual(t, "Proxy-Authorization", header.Get("Proxy-Authorization"), "Basic bWU6cHc=")
	wantEqual(t, "Authorization", header.Get("Authorization"), "Basic YTpi")
	wantEqual(t, "User-Agent", header.Get("User-Agent"), "agent")
}
