package repos

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"

	"kubeplay/internal/helm/fetch"
)

// Registry says how to reach an OCI registry.
type Registry struct {
	Host                      string // from RegistryHost
	CAFile, CertFile, KeyFile string
	Insecure                  bool // skip verification and, as Helm 3 does, use HTTP if that is all the server speaks
	PlainHTTP                 bool
	DryRun                    bool // write nothing, and contact no server
	Timeout                   time.Duration
}

// RegistryHost returns the host and port of a registry that may be given as a URL.
func RegistryHost(address string) (string, error) {
	host := hostOf(address)
	if _, err := remote.NewRegistry(host); err != nil || host == "" || strings.Contains(address, "@") {
		// The address is left out, since it may hold a password.
		return "", errors.New("host must be a registry's name and perhaps its port, such as registry.example.com:5000, with no credentials")
	}
	return host, nil
}

// hostOf strips the scheme and the path from an address.
func hostOf(address string) string {
	for _, scheme := range []string{"oci://", "https://", "http://"} {
		address = strings.TrimPrefix(address, scheme)
	}
	host, _, _ := strings.Cut(address, "/")
	return host
}

// verify checks that the registry accepts the login. Helm's Login does the same, but takes no context, and panics on
// a bad file.
func (r Registry) verify(ctx context.Context, login auth.Credential) error {
	config, err := r.tlsConfig()
	if err != nil {
		return err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config}
	defer transport.CloseIdleConnections()
	registry, err := remote.NewRegistry(r.Host)
	if err != nil {
		return err
	}
	client := &auth.Client{Client: &http.Client{Transport: retry.NewTransport(transport)}, Credential: auth.StaticCredential(r.Host, login)}
	registry.Client = client
	registry.PlainHTTP = r.PlainHTTP

	err = registry.Ping(ctx)
	if errors.Is(err, http.ErrSchemeMismatch) && r.Insecure {
		registry.PlainHTTP = true
		err = registry.Ping(ctx)
	}
	var response *errcode.ErrorResponse
	if errors.As(err, &response) && !strings.HasSuffix(response.URL.Path, "/v2/") {
		// Some token servers know only OAuth2.
		client.ForceAttemptOAuth2 = true
		if registry.Ping(ctx) == nil {
			return nil
		}
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, http.ErrSchemeMismatch):
		err = fmt.Errorf("%w; set plain_http if the password may travel unencrypted", err)
	case response != nil && response.StatusCode == http.StatusUnauthorized:
		err = fmt.Errorf("the registry rejected the username or password: %w", err)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		err = fmt.Errorf("%w; give the registry's CA as ca_file", err)
	}
	return fmt.Errorf("authenticating to %q: %w", r.Host, err)
}

func (r Registry) tlsConfig() (*tls.Config, error) {
	if (r.CertFile == "") != (r.KeyFile == "") {
		return nil, errors.New("cert_file and key_file must be given together")
	}
	return fetch.TLSOptions{CAFile: r.CAFile, CertFile: r.CertFile, KeyFile: r.KeyFile, Insecure: r.Insecure}.Config()
}
