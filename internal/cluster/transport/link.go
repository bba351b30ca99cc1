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

// Link holds the connections that the tasks with one endpoint and identity share.
type Link struct {
	Endpoint
	tls *tls.Config
	// reached is true once the server has responded. A refused connection then probably means that it is restarting.
	reached atomic.Bool
	// accepted is true once a request has succeeded. A 401 then probably means that the credential has expired.
	accepted atomic.Bool
	limiter  *Limiter

	mu        sync.Mutex
	transport *http.Transport
	// certificate is the credential plugin's certificate that transport was built with, or nil.
	certificate *tls.Certificate
}

// NewLink returns a link with no connection yet. cert and key are the client's certificate and key as PEM, and may be empty.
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
		setClientCertificate(config, &pair)
	}
	return &Link{Endpoint: server, tls: config, limiter: limiter}, nil
}

// setClientCertificate makes config send the certificate whichever authorities the server lists, as kubectl does.
func setClientCertificate(config *tls.Config, certificate *tls.Certificate) {
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil }
}

// transportFor returns the connection pool that authenticates with a credential plugin's certificate, or with the link's own
// if certificate is nil. A new certificate replaces the pool, because a connection keeps the certificate that it was opened
// with.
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
		setClientCertificate(config, certificate)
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
		HTTP2: &http.HTTP2Config{
			// Pings detect a dead connection early enough for a retry within the default request timeout.
			SendPingTimeout: 10 * time.Second,
			PingTimeout:     10 * time.Second,
			// A large window lets the server hand a long response to a slow link before its own timeout of a minute.
			MaxReceiveBufferPerStream: 64 << 20,
		},
	}
	return l.transport
}

// tunnelError reports the HTTP status with which a proxy rejected a CONNECT request.
type tunnelError struct{ code int }

func (e *tunnelError) Error() string {
	return fmt.Sprintf("the proxy responded with %d %s", e.code, http.StatusText(e.code))
}

// checkTunnel returns a tunnelError if the proxy rejected a CONNECT request. The error of net/http would lack the status code.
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

// Name returns the server's URL for use in messages, with the proxy's host if there is one.
func (l *Link) Name() string {
	if l.Proxy.Parsed != nil {
		return l.Server + " (through the proxy " + l.Proxy.Parsed.Host + ")"
	}
	return l.Server
}
