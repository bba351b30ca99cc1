package cluster

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"kubeplay/internal/cluster/transport"
)

// chooseProxy prefers the task's proxy, then the kubeconfig's, then the environment's.
// As in kubectl, NO_PROXY limits only the last.
func chooseProxy(o *Options, fromKubeconfig string, server *url.URL) (transport.Proxy, error) {
	if bypasses(o.NoProxy, server) {
		return transport.Proxy{}, nil
	}
	address, err := proxyURL(cmp.Or(o.Proxy, fromKubeconfig), server)
	if address == nil {
		return transport.Proxy{}, err
	}
	if o.ProxyBasicAuth != "" {
		// In the URL, it also reaches the dialers of streams, which take no headers.
		name, password, _ := strings.Cut(o.ProxyBasicAuth, ":")
		address.User = url.UserPassword(name, password)
	}
	return transport.Proxy{URL: address.String(), BasicAuth: o.BasicAuth, UserAgent: o.ProxyUserAgent, Parsed: address}, nil
}

func proxyURL(named string, server *url.URL) (*url.URL, error) {
	if named == "" {
		return httpproxy.FromEnvironment().ProxyFunc()(server)
	}
	if !strings.Contains(named, "://") {
		named = "http://" + named
	}
	address, err := url.Parse(named)
	if err != nil || address.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, address.Scheme) {
		// The value may hold a password, so it is not quoted.
		return nil, errors.New("the proxy is not an http, https or socks5 URL, such as http://proxy.example.com:3128")
	}
	return address, nil
}

// bypasses matches a no_proxy list. The library's matcher won't do: it exempts loopback even from a named proxy.
func bypasses(list string, server *url.URL) bool {
	host := strings.ToLower(server.Hostname())
	for entry := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(list, ",", " "))) {
		if network, err := netip.ParsePrefix(entry); err == nil {
			if ip, err := netip.ParseAddr(host); err == nil && network.Contains(ip) {
				return true
			}
			continue
		}
		if name, port, err := net.SplitHostPort(entry); err == nil && port == transport.Port(server) {
			entry = name
		}
		domain := strings.TrimLeft(entry, "*.")
		if entry == "*" || host == domain || strings.HasSuffix(host, "."+domain) {
			return true
		}
	}
	return false
}
