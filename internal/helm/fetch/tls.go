package fetch

import (
	"crypto/tls"
	"fmt"
	"net/http"

	"kubeplay/internal/base/certpool"
	"kubeplay/internal/base/file"
)

// TLSOptions holds the TLS settings for a repository or a registry.
type TLSOptions struct {
	CAFile, CertFile, KeyFile string
	Insecure                  bool
}

// Config reads the certificate files, and returns a TLS configuration with them.
// The client certificate is used only if both CertFile and KeyFile are set.
func (t TLSOptions) Config() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: t.Insecure} //nolint:gosec // The user's choice.
	if t.CertFile != "" && t.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cannot use cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if t.CAFile != "" {
		authorities, err := file.Read(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("cannot use ca_file: %w", err)
		}
		roots, ok := certpool.FromPEM(authorities)
		if !ok {
			return nil, fmt.Errorf("ca_file %s holds no PEM certificate", t.CAFile)
		}
		config.RootCAs = roots
	}
	return config, nil
}

// transport returns an HTTP transport with these settings and the proxy from the environment.
func (t TLSOptions) transport() (*http.Transport, error) {
	config, err := t.Config()
	// Compression is off because a chart is a gzip file, which must not be unpacked on the way.
	return &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableCompression: true}, err
}
