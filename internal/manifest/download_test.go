package manifest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kubeplay/internal/base/file"
	"kubeplay/tests/rig/testvalue"
)

// serve returns an address with a secret as its password and in its query.
func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "://", "://me:hunter2@", 1) + "/app.yml?token=hunter2"
}

func TestDownloadRetriesTransientErrors(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" || r.FormValue("token") != "hunter2" {
			t.Error("the credentials did not arrive")
		}
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			panic(http.ErrAbortHandler)
		default:
			_, _ = io.WriteString(w, "whole")
		}
	})
	if body, err := Download(t.Context(), address, 0); string(body) != "whole" {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestDownloadRedirectSendsNoCredentials(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "saw:"+r.Referer()+r.Header.Get("Authorization"))
	}))
	defer other.Close()
	address := serve(t, http.RedirectHandler(other.URL, http.StatusFound).ServeHTTP)
	if body, err := Download(t.Context(), address, 0); string(body) != "saw:" {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestDownloadErrorsHideCredentials(t *testing.T) {
	t.Parallel()
	for want, handler := range map[string]http.HandlerFunc{
		"/app.yml?***: HTTP Error 404: Not Found": http.NotFound,
		"HTTP Error 429": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusTooManyRequests)
		},
		"redirected 10 times": http.RedirectHandler("/?hunter2", http.StatusFound).ServeHTTP,
		"redirected to a malformed address": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/%zz?hunter2")
			w.WriteHeader(http.StatusFound)
		},
		"larger than the limit": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(file.MaxSize+1))
		},
		"limit of 64 MiB": func(w http.ResponseWriter, _ *http.Request) {
			chunk := make([]byte, 1<<20)
			for {
				if _, err := w.Write(chunk); err != nil {
					return
				}
			}
		},
	} {
		_, err := Download(t.Context(), serve(t, handler), 0)
		testvalue.WantError(t, err, want)
	}

	unresponsive := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_, err := Download(t.Context(), unresponsive, 50*time.Millisecond)
	testvalue.WantError(t, err, "timed out after 50ms")
	_, err = Download(t.Context(), strings.Replace(unresponsive, "me:", "me:%zz", 1), 0)
	testvalue.WantError(t, err, "the address is malformed")
	_, err = Download(t.Context(), strings.Replace(unresponsive, "http", "ftp", 1), 0)
	testvalue.WantError(t, err, "only http and https")

	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	_, err = Download(t.Context(), untrusted.URL+"?hunter2", 0)
	testvalue.WantError(t, err, "certificate verify failed")
}

func TestIsURL(t *testing.T) {
	for text, want := range map[string]bool{"https://a/b": true, "HTTP://a": true, "http.yml": false, "files/http://a": false} {
		if IsURL(text) != want {
			t.Errorf("IsURL(%q) is not %v", text, want)
		}
	}
}
