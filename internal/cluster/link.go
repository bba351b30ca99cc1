package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// link is what the tasks with one endpoint and identity share.
type link struct {
	endpoint
	tls *tls.Config
	// reached says that the server has answered before, so that a refusal is likely a restart.
	reached atomic.Bool
	// accepted says that the server has taken a credential, so that one it refuses has likely expired.
	accepted atomic.Bool
	traffic  *traffic
	builtIn  documents

	mu          sync.Mutex
	transport   *http.Transport
	certificate *tls.Certificate
}

func newLink(server endpoint, id identity, shared *traffic) (*link, error) {
	config := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		ServerName:         server.ServerName,
		InsecureSkipVerify: server.Insecure, //nolint:gosec // Only when the user asks.
	}
	if len(server.CA) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(server.CA) {
			return nil, errors.New("the CA certificate (`ca_cert`, or the kubeconfig's certificate-authority) holds no PEM certificate")
		}
	}
	if len(id.Cert) > 0 {
		pair, err := tls.X509KeyPair(id.Cert, id.Key)
		if err != nil {
			return nil, fmt.Errorf("cannot use the client certificate and key: %w", err)
		}
		present(config, &pair)
	}
	return &link{endpoint: server, tls: config, traffic: shared}, nil
}

// present sends the certificate whichever authorities the server lists, as kubectl does.
func present(config *tls.Config, certificate *tls.Certificate) {
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil }
}

// transportFor returns connections made with a plugin's certificate, or with the link's own if that is nil.
func (l *link) transportFor(certificate *tls.Certificate) *http.Transport {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.transport != nil && l.certificate == certificate {
		return l.transport
	}
	if l.transport != nil {
		l.transport.CloseIdleConnections()
	}
	config := l.tls.Clone()
	if certificate != nil {
		present(config, certificate)
	}
	l.certificate = certificate
	l.transport = &http.Transport{
		Proxy:                  http.ProxyURL(l.Proxy.url),
		ProxyConnectHeader:     l.Proxy.connectHeader(),
		OnProxyConnectResponse: checkTunnel,
		DialContext:            (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    15 * time.Second,
		DisableCompression:     l.DisableCompression,
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        90 * time.Second,
		ForceAttemptHTTP2:      true,
		// Pings find a connection that died silently in time for a retry within the default limit.
		// The window lets the server hand a long answer to a slow link before its own limit of a minute.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 10 * time.Second, MaxReceiveBufferPerStream: 64 << 20},
	}
	return l.transport
}

type tunnelError struct{ code int }

func (e *tunnelError) Error() string {
	return fmt.Sprintf("the proxy answered %d %s", e.code, http.StatusText(e.code))
}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if response.StatusCode != http.StatusOK {
		return &tunnelError{response.StatusCode}
	}
	return nil
}

func (l *link) closeIdle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.transport != nil {
		l.transport.CloseIdleConnections()
	}
}

// name is the server as messages give it.
func (l *link) name() string {
	if l.Proxy.url != nil {
		return l.Server + " (through the proxy " + l.Proxy.url.Host + ")"
	}
	return l.Server
}
