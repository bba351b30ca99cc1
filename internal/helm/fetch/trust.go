package fetch

import (
	"crypto/tls"
	"fmt"
	"net/http"

	"kubeplay/internal/base/certpool"
	"kubeplay/internal/base/file"
)

// Trust holds the TLS settings for a repository or a registry.
type Trust struct {
	CAFile, CertFile, KeyFile string
	Insecure                  bool
}

// Config reads the files.
func (t Trust) Config() (*tls.Config, error) {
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

func (t Trust) transport() (*http.Transport, error) {
	config, err := t.Config()
	// A chart is gzip itself, and must arrive as it is.
	return &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableCompression: true}, err
}
