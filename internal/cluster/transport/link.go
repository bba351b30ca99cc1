package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"kubeplay/internal/base/certpool"
)

// Link is what the tasks with one endpoint and identity share.
type Link struct {
	Endpoint
	tls *tls.Config
	// reached says that the server has answered before, so that a refusal is likely a restart.
	reached atomic.Bool
	// accepted says that the server has taken a credential, so that one it refuses has likely expired.
	accepted atomic.Bool
	limiter  *Limiter

	mu          sync.Mutex
	transport   *http.Transport
	certificate *tls.Certificate
}

// NewLink takes the client certificate and its key as PEM, if there are any.
func NewLink(server Endpoint, cert, key []byte, limiter *Limiter) (*Link, error) {
	config := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		ServerName:         server.ServerName,
		InsecureSkipVerify: server.Insecure, //nolint:gosec // Only when the user asks.
	}
	if len(server.CA) > 0 {
		roots, ok := certpool.FromPEM(server.CA)
		if !ok {
			return nil, errors.New("the CA certificate (`ca_cert`, or the kubeconfig's certificate-authority) holds no PEM certificate")
		}
		config.RootCAs = roots
	}
	if len(cert) > 0 {
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("cannot use the client certificate and key: %w", err)
		}
		present(config, &pair)
	}
	return &Link{Endpoint: server, tls: config, limiter: limiter}, nil
}

// present sends the certificate whichever authorities the server lists, as kubectl does.
func present(config *tls.Config, certificate *tls.Certificate) {
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil }
}

// transportFor returns connections made with a plugin's certificate, or with the link's own if that is nil.
func (l *Link) transportFor(certificate *tls.Certificate) *http.Transport {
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
		Proxy:                  http.ProxyURL(l.Proxy.Parsed),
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

// CloseIdle closes the connections that no request is using.
func (l *Link) CloseIdle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.transport != nil {
		l.transport.CloseIdleConnections()
	}
}

// Name is the server as messages give it.
func (l *Link) Name() string {
	if l.Proxy.Parsed != nil {
		return l.Server + " (through the proxy " + l.Proxy.Parsed.Host + ")"
	}
	return l.Server
}
