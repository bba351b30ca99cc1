package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

var (
	errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	errReset   = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
)

// failWith returns a server that always fails with this status and body.
func failWith(code int, body string, headers ...string) fakeServer {
	return func(*http.Request) (*http.Response, error) { return respond(code, body, headers...), nil }
}

// breakWith returns a server that always fails with a network error.
func breakWith(err error) fakeServer {
	return func(*http.Request) (*http.Response, error) { return nil, err }
}

// cutOff sends the headers of a 200, and then closes the connection.
func cutOff(*http.Request) (*http.Response, error) {
	response := respond(http.StatusOK, "")
	response.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
	return response, nil
}

// counted wraps a server to count its requests, which must not be concurrent.
func counted(count *int, server fakeServer) fakeServer {
	return func(request *http.Request) (*http.Response, error) {
		*count++
		return server(request)
	}
}

// once returns a server whose first request meets the fault, and whose later requests succeed.
func once(fault fakeServer) fakeServer {
	failed := false
	return func(request *http.Request) (*http.Response, error) {
		if failed {
			return respond(http.StatusOK, "done"), nil
		}
		failed = true
		return fault(request)
	}
}

// What becomes of a request whose first attempt fails.
const (
	retried  = "retried"
	lost     = "lost"
	returned = "returned"
)

// fateAfter sends a request whose first attempt meets the fault, and says whether it was retried, lost or returned.
func fateAfter(t *testing.T, fault fakeServer, method, path, body string) (fate string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var attempts int
		got := do(t.Context(), newTestClient(t, counted(&attempts, once(fault))), method, path, body)
		switch {
		case attempts == 2 && got.body == "done":
			fate = retried
		case attempts == 1 && IsLost(got.err):
			wantError(t, got.err, mayHaveActed)
			fate = lost
		case attempts == 1:
			fate = returned
		default:
			t.Errorf("got %+v after %d attempts", got, attempts)
		}
	})
	return fate
}

func TestRetryByFault(t *testing.T) {
	for name, c := range map[string]struct {
		fault       fakeServer
		read, write string
	}{
		"400":                          {failWith(400, ""), returned, returned},
		"401":                          {failWith(401, ""), returned, returned},
		"403":                          {failWith(403, ""), returned, returned},
		"404":                          {failWith(404, ""), returned, returned},
		"409":                          {failWith(409, ""), returned, returned},
		"429":                          {failWith(429, ""), retried, retried},
		"500":                          {failWith(500, ""), retried, lost},
		"500 from etcd":                {failWith(500, "etcdserver: leader changed"), retried, lost},
		"500 from a webhook":           {failWith(500, "failed calling webhook"), retried, retried},
		"500 for an invalid patch":     {failWith(500, "failed to create typed patch object"), returned, returned},
		"500 for an oversized request": {failWith(500, "etcdserver: request is too large"), returned, returned},
		"501":                          {failWith(501, ""), returned, returned},
		"502":                          {failWith(502, ""), retried, lost},
		"503":                          {failWith(503, ""), retried, lost},
		"504":                          {failWith(504, ""), retried, lost},
		"connection refused":           {breakWith(errRefused), retried, retried},
		"connection reset":             {breakWith(errReset), retried, lost},
		"a body that is cut off":       {cutOff, retried, lost},
		"idle timeout":                 {stall, returned, lost},
	} {
		t.Run(name, func(t *testing.T) {
			wantEqual(t, "GET", fateAfter(t, c.fault, http.MethodGet, podsPath, ""), c.read)
			for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
				wantEqual(t, method, fateAfter(t, c.fault, method, podsPath, "{}"), c.write)
			}
		})
	}
}

func TestRetryByRequest(t *testing.T) {
	for name, c := range map[string]struct{ method, path, body, want string }{
		"a HEAD":                   {"HEAD", podsPath, "", retried},
		"a dry run":                {"POST", podsPath + "?dryRun=All", "{}", retried},
		"a dry run of a delete":    {"DELETE", podsPath + "/a", `{"dryRun":["All"]}`, retried},
		"dryRun in an object":      {"POST", podsPath, `{"dryRun":["All"]}`, lost},
		"an access review":         {"POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", "{}", retried},
		"a token request":          {"POST", "/api/v1/namespaces/a/serviceaccounts/a/token", "{}", retried},
		"a Template to render":     {"POST", "/apis/template.openshift.io/v1/namespaces/a/processedtemplates", "{}", retried},
		"a log":                    {"GET", podsPath + "/a/log", "", retried},
		"a pod that is named exec": {"GET", podsPath + "/exec", "", retried},
		"an exec":                  {"GET", podsPath + "/a/exec", "", lost},
		"a GET through a service":  {"GET", "/api/v1/namespaces/a/services/a/proxy/reset", "", lost},
	} {
		t.Run(name, func(t *testing.T) {
			wantEqual(t, "after a 503", fateAfter(t, failWith(503, ""), c.method, c.path, c.body), c.want)
		})
	}
}

func TestRetryLeavesBlockedEvictionToCaller(t *testing.T) {
	wantEqual(t, "after a 429", fateAfter(t, failWith(429, ""), http.MethodPost, podsPath+"/a/eviction", "{}"), returned)
}

func TestRetryAttempts(t *testing.T) {
	dial := func(err error) fakeServer { return breakWith(&net.OpError{Op: "dial", Err: err}) }
	for name, c := range map[string]struct {
		fault         fakeServer
		reachedBefore bool
		want          int
	}{
		"500":                                 {fault: failWith(500, ""), want: fewAttempts},
		"500 with Retry-After":                {fault: failWith(500, "", "Retry-After", "1"), want: untilTimeout},
		"500 from a conversion webhook":       {fault: failWith(500, "conversion webhook failed"), want: untilTimeout},
		"503":                                 {fault: failWith(503, ""), want: untilTimeout},
		"connection refused":                  {fault: breakWith(errRefused), want: fewAttempts},
		"connection refused during a restart": {fault: breakWith(errRefused), reachedBefore: true, want: untilTimeout},
		"a dial timeout":                      {fault: dial(os.ErrDeadlineExceeded), want: untilTimeout},
		"an unknown host":                     {fault: dial(&net.DNSError{IsNotFound: true}), want: 1},
		"a host that was known before":        {fault: dial(&net.DNSError{IsNotFound: true}), reachedBefore: true, want: untilTimeout},
		"a bad certificate":                   {fault: dial(&tls.CertificateVerificationError{Err: io.EOF}), reachedBefore: true, want: 1},
		"407 from the proxy":                  {fault: dial(&tunnelError{code: 407}), reachedBefore: true, want: 1},
		"502 from the proxy":                  {fault: dial(&tunnelError{code: 502}), want: fewAttempts},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var attempts int
				client := newTestClient(t, counted(&attempts, c.fault))
				client.Link.reached.Store(c.reachedBefore)
				got := get(t.Context(), client, podsPath)
				gaveUp := strings.Contains(fmt.Sprint(got.err, got.body), "after 30s (request_timeout)")
				wantEqual(t, "names the timeout", gaveUp, c.want == untilTimeout)
				if c.want == untilTimeout {
					wantEqual(t, "time", got.took, testTimeout)
					wantEqual(t, "more than a few attempts", attempts > fewAttempts, true)
				} else {
					wantEqual(t, "attempts", attempts, c.want)
				}
			})
		})
	}
}

func TestRetryAfter(t *testing.T) {
	for name, c := range map[string]struct {
		header           string
		earliest, latest time.Duration
		wantCode         int
	}{
		"seconds":                {header: "7", earliest: 7 * time.Second, latest: 7 * time.Second, wantCode: 200},
		"zero uses the backoff":  {header: "0", earliest: 100 * time.Millisecond, latest: 125 * time.Millisecond, wantCode: 200},
		"text uses the backoff":  {header: "soon", earliest: 100 * time.Millisecond, latest: 125 * time.Millisecond, wantCode: 200},
		"past the timeout":       {header: "31", earliest: testTimeout, latest: testTimeout, wantCode: 429},
		"too large for Duration": {header: "99999999999999999999", earliest: testTimeout, latest: testTimeout, wantCode: 429},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got := get(t.Context(), newTestClient(t, once(failWith(429, "", "Retry-After", c.header))), podsPath)
				wantEqual(t, "status", got.code, c.wantCode)
				wantEqual(t, "Retry-After passed on to client-go", got.header.Get("Retry-After"), "")
				if got.took < c.earliest || got.took > c.latest {
					t.Errorf("took %s, want %s to %s", got.took, c.earliest, c.latest)
				}
			})
		})
	}
}

func TestRetryResendsBody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bodies []string
		server := once(failWith(429, ""))
		client := newTestClient(t, func(request *http.Request) (*http.Response, error) {
			body, _ := io.ReadAll(request.Body)
			bodies = append(bodies, string(body))
			return server(request)
		})
		do(t.Context(), client, http.MethodPost, podsPath, "body")
		wantEqual(t, "bodies", strings.Join(bodies, " "), "body body")
	})
}

func TestRetryStopsWhenCancelled(t *testing.T) {
	for name, server := range map[string]fakeServer{"during an attempt": stall, "between attempts": failWith(429, "")} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				time.AfterFunc(time.Second, cancel)
				got := do(ctx, newTestClient(t, server), http.MethodPost, podsPath, "{}")
				wantEqual(t, "error", got.err, context.Canceled)
				wantEqual(t, "time", got.took, time.Second)
			})
		})
	}
}

func TestFailFast(t *testing.T) {
	for name, c := range map[string]struct {
		path     string
		code     int
		wantFast bool
	}{
		"a 503 on a matching path": {path: "/broken", code: 503, wantFast: true},
		"a 429 on a matching path": {path: "/broken", code: 429},
		"a 503 on another path":    {path: "/other", code: 503},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var attempts int
				ctx := FailFast(t.Context(), func(path string) bool { return path == "/broken" })
				get(ctx, newTestClient(t, counted(&attempts, failWith(c.code, ""))), c.path)
				wantEqual(t, "only two attempts", attempts == 2, c.wantFast)
			})
		})
	}
}

func TestLostErrorAttempts(t *testing.T) {
	for code, want := range map[int]int{500: fewAttempts, 503: untilTimeout} {
		got := do(t.Context(), newTestClient(t, failWith(code, "")), http.MethodPost, podsPath, "{}")
		lostErr, ok := errors.AsType[*LostError](got.err)
		if !ok || lostErr.Attempts != want {
			t.Errorf("a %d gave %#v, want a LostError with %d attempts", code, got.err, want)
		}
	}
}
