package manifest

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"

	"kubeplay/internal/base/file"
	"kubeplay/internal/redact"
)

const defaultDownloadTimeout = 30 * time.Second

// downloadRetries is the library's default retry policy, extended to connections that are refused, reset or closed.
var downloadRetries = &retry.GenericPolicy{
	Retryable: func(response *http.Response, err error) (bool, error) {
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.ECONNREFUSED) {
			return true, nil
		}
		return retry.DefaultPredicate(response, err)
	},
	Backoff: retry.DefaultBackoff, MinWait: 200 * time.Millisecond, MaxWait: 5 * time.Second, MaxRetry: 3,
}

// IsURL reports whether a src is a URL rather than a path. It includes ftp, so that Download can reject that with a clear
// error.
func IsURL(s string) bool {
	scheme, _, found := strings.Cut(s, "://")
	scheme = strings.ToLower(scheme)
	return found && (scheme == "http" || scheme == "https" || scheme == "ftp")
}

// Download fetches a manifest over HTTP or HTTPS, through the environment's proxy. The timeout covers
// every attempt; zero means 30 s.
func Download(ctx context.Context, address string, timeout time.Duration) ([]byte, error) {
	if timeout <= 0 {
		timeout = defaultDownloadTimeout
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := fetch(limited, address)
	if err == nil {
		return body, nil
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("timed out after %s; check the address, or raise request_timeout", timeout)
	}
	return nil, fmt.Errorf("cannot download %s: %w", redact.URL(address), err)
}

// fetch gets the body at address, with retries and a size limit. Its errors do not quote the address, which may hold
// credentials.
func fetch(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the address is malformed; percent-encode special characters, also in a password")
	}
	if request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errors.New("only http and https are supported; fetch the file with ansible.builtin.get_url first")
	}
	request.Header.Set("User-Agent", "kubeplay")
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	defer base.CloseIdleConnections()
	retrying := &retry.Transport{Base: base, Policy: func() retry.Policy { return downloadRetries }}
	response, err := (&http.Client{Transport: retrying, CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		return nil, withoutAddress(err)
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("HTTP Error %d: %s", response.StatusCode, http.StatusText(response.StatusCode))
	case response.ContentLength > file.MaxSize:
		return nil, file.ErrTooLarge
	}
	return file.ReadAll(response.Body)
}

// checkRedirect limits the number of redirects, and removes the Referer header.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	// The referrer would hand the first address's query to another server.
	next.Header.Del("Referer")
	if len(earlier) >= 10 {
		return errors.New("the server redirected 10 times")
	}
	return nil
}

// withoutAddress drops the parts of net/http's errors that quote a whole URL. It adds a hint to a certificate error.
func withoutAddress(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("certificate verify failed; name a private CA in SSL_CERT_FILE: %w", err)
	}
	if strings.Contains(err.Error(), "Location header") {
		return errors.New("the server redirected to a malformed address")
	}
	return err
}
