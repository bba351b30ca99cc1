package manifest

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kubeplay/internal/pause"
	"kubeplay/internal/redact"
)

const (
	defaultDownloadTimeout = 30 * time.Second
	downloadAttempts       = 4
	firstRetryDelay        = 200 * time.Millisecond
)

// IsURL tells a src that names a server from one that names a file. Download refuses ftp by name.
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
	body, err := fetchWithRetries(limited, address)
	if err == nil {
		return body, nil
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("timed out after %s; check the address, or raise request_timeout", timeout)
	}
	return nil, fmt.Errorf("cannot download %s: %w", redact.URL(address), err)
}

func fetchWithRetries(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return nil, errors.New("the address is malformed; percent-encode special characters, also in a password")
	}
	if request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errors.New("only http and https are supported; fetch the file with ansible.builtin.get_url first")
	}
	request.Header.Set("User-Agent", "kubeplay")
	client := &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true},
		CheckRedirect: checkRedirect,
	}
	defer client.CloseIdleConnections()
	for attempt, delay := 1, firstRetryDelay; ; attempt, delay = attempt+1, delay*2 {
		body, err := fetch(client, request)
		if err == nil || attempt == downloadAttempts || !isTransient(err) {
			return body, err
		}
		rest := delay
		if status, ok := errors.AsType[*statusError](err); ok {
			rest = max(rest, status.retryAfter)
		}
		if deadline, _ := ctx.Deadline(); time.Until(deadline) < rest {
			return nil, err
		}
		if pause.For(ctx, rest) != nil {
			return nil, ctx.Err()
		}
	}
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	// The referrer would hand the first address's query to another server.
	next.Header.Del("Referer")
	if len(earlier) >= 10 {
		return errors.New("the server redirected 10 times")
	}
	return nil
}

func fetch(client *http.Client, request *http.Request) ([]byte, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, withoutAddress(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		return nil, &statusError{response.StatusCode, time.Duration(seconds) * time.Second} //nolint:gosec // 16 bits fit.
	}
	if response.ContentLength > MaxSize {
		return nil, errTooLarge
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("the transfer was cut short: %w", err)
	}
	if len(body) > MaxSize {
		return nil, errTooLarge
	}
	return body, nil
}

// withoutAddress drops the parts of net/http's errors that quote a whole URL.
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

type statusError struct {
	code       int
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("HTTP Error %d: %s", e.code, http.StatusText(e.code))
}

func isTransient(err error) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		switch status.code {
		case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
			http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			return true
		}
		return false
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup.IsTemporary
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.ECONNREFUSED)
}
