package transport

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
)

// Endpoint says how to reach a server, with every file already read. Its JSON is hashed to find the connections that tasks can
// share.
type Endpoint struct {
	Server, ServerName string
	CA                 []byte
	Insecure           bool
	DisableCompression bool
	Proxy              Proxy

	Parsed *url.URL `json:"-"`
}

// Proxy is the proxy for one server. Its URL is empty for a direct connection.
type Proxy struct {
	URL, BasicAuth, UserAgent string

	Parsed *url.URL `json:"-"`
}

// SameServer reports whether two URLs have the same scheme, host and port.
func SameServer(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && Port(a) == Port(b)
}

// Port returns the port of an address, or the default port of its scheme.
func Port(address *url.URL) string {
	if address.Scheme == "http" {
		return cmp.Or(address.Port(), "80")
	}
	return cmp.Or(address.Port(), "443")
}

// connectHeader returns the extra headers for the CONNECT request to the proxy.
func (p Proxy) connectHeader() http.Header {
	header := http.Header{}
	if p.BasicAuth != "" {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(p.BasicAuth)))
	}
	if p.UserAgent != "" {
		header.Set("User-Agent", p.UserAgent)
	}
	return header
}

// Secrets returns the passwords for the proxy, so that they can be masked.
func (p Proxy) Secrets() []string {
	if p.Parsed == nil {
		return nil
	}
	password, _ := p.Parsed.User.Password()
	return []string{password, p.BasicAuth}
}
