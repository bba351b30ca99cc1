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

// chooseProxy returns the proxy for a server: the task's, or else the kubeconfig's, or else the environment's. The task's
// no_proxy applies to all three. As in kubectl, the variable NO_PROXY applies only to the last.
func chooseProxy(o *Options, fromKubeconfig string, server *url.URL) (transport.Proxy, error) {
	if matchesNoProxy(o.NoProxy, server) {
		return transport.Proxy{}, nil
	}
	address, err := proxyURL(cmp.Or(o.Proxy, fromKubeconfig), server)
	if address == nil {
		return transport.Proxy{}, err
	}
	if o.ProxyBasicAuth != "" {
		// The credentials go in the URL, because the WebSocket and SPDY dialers take no proxy headers.
		name, password, _ := strings.Cut(o.ProxyBasicAuth, ":")
		address.User = url.UserPassword(name, password)
	}
	return transport.Proxy{URL: address.String(), BasicAuth: o.BasicAuth, UserAgent: o.ProxyUserAgent, Parsed: address}, nil
}

// proxyURL parses the address of a proxy, whose scheme defaults to http. If named is empty, it returns the environment's proxy
// for the server, which may be nil.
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

// matchesNoProxy reports whether the server matches a no_proxy list of domains, addresses and CIDR ranges. The matcher of
// httpproxy cannot be used, because it exempts loopback addresses even from a proxy that the task names.
func matchesNoProxy(list string, server *url.URL) bool {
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
