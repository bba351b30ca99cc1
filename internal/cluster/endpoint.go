package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"

	"kubeplay/internal/cluster/transport"
)

// newEndpoint combines a kubeconfig's cluster with the task's TLS and proxy options, which take precedence, and reads the CA
// file.
func newEndpoint(o *Options, cluster api.Cluster) (transport.Endpoint, error) {
	address, err := serverURL(cluster.Server)
	if err != nil {
		return transport.Endpoint{}, err
	}
	e := transport.Endpoint{
		Server:             address.String(),
		ServerName:         cmp.Or(o.TLSServerName, cluster.TLSServerName),
		Insecure:           cluster.InsecureSkipTLSVerify,
		DisableCompression: cluster.DisableCompression,
		Parsed:             address,
	}
	if o.CACert != "" {
		cluster.CertificateAuthority = o.CACert
		cluster.CertificateAuthorityData = nil
	}
	if o.ValidateCerts != nil {
		e.Insecure = !*o.ValidateCerts
	}
	if !e.Insecure {
		e.CA, err = o.dataOrFile("CA certificate", cluster.CertificateAuthorityData, cluster.CertificateAuthority)
		if err != nil {
			return transport.Endpoint{}, err
		}
	}
	e.Proxy, err = chooseProxy(o, cluster.ProxyURL, address)
	return e, err
}

// serverURL parses a server's address. The scheme defaults to https, and trailing slashes are dropped.
func serverURL(server string) (*url.URL, error) {
	server = strings.TrimSpace(server)
	if server == "" {
		return nil, errors.New("the kubeconfig's cluster has no `server`, and `host` is not set")
	}
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	_, afterScheme, _ := strings.Cut(server, "://")
	authority, _, _ := strings.Cut(afterScheme, "/")
	if strings.Contains(authority, "@") {
		return nil, errors.New("the server's address holds a user name or password: give them as `username` and `password`")
	}
	address, err := url.Parse(strings.TrimRight(server, "/"))
	if err != nil || address.Hostname() == "" || (address.Scheme != "https" && address.Scheme != "http") {
		return nil, fmt.Errorf("%q is not a server's address, such as https://api.example.com:6443", server)
	}
	return address, nil
}
