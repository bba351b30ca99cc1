//go:build integration

package cluster

import (
	"cmp"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/cluster/transport"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

func TestRetryOnlySafeRequests(t *testing.T) {
	t.Parallel()
	const (
		pods      = "/api/v1/namespaces/a/pods"
		named     = `{"metadata":{"name":"a"}}`
		generated = `{"metadata":{"generateName":"a"}}`
		// reset, in place of an HTTP status, makes the server reset the connection.
		reset = 0
	)
	for name, c := range map[string]struct {
		method, path, body, contentType, message string
		code                                     int32
		repeated, maybeActed                     bool
	}{
		"a read after 503":           {method: "GET", path: pods, code: 503, repeated: true},
		"a read after 500":           {method: "GET", path: pods, code: 500, repeated: true},
		"a read after a reset":       {method: "GET", path: pods, code: reset, repeated: true},
		"a generated name after 429": {method: "POST", path: pods, body: generated, code: 429, repeated: true},
		"a webhook that is not up": {
			method:   "POST",
			path:     pods,
			body:     generated,
			code:     500,
			message:  "failed calling webhook",
			repeated: true,
		},
		"a generated name after 504": {method: "POST", path: pods, body: generated, code: 504, maybeActed: true},
		"a generated name, reset":    {method: "POST", path: pods, body: generated, code: reset, maybeActed: true},
		"a dry run":                  {method: "POST", path: pods + "?dryRun=All", body: generated, code: 503, repeated: true},
		"a review": {
			method:   "POST",
			path:     "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
			body:     "{}",
			code:     503,
			repeated: true,
		},
		"a token": {
			method:   "POST",
			path:     "/api/v1/namespaces/a/serviceaccounts/a/token",
			body:     "{}",
			code:     reset,
			repeated: true,
		},
		"a named create": {method: "POST", path: pods, body: named, code: reset, maybeActed: true},
		"a merge patch":  {method: "PATCH", path: pods + "/a", body: "{}", code: 503, maybeActed: true},
		"a JSON patch": {
			method:      "PATCH",
			path:        pods + "/a",
			body:        "[]",
			contentType: "application/json-patch+json",
			code:        503,
			maybeActed:  true,
		},
		"a delete":                   {method: "DELETE", path: pods + "/a", code: 502, maybeActed: true},
		"a command":                  {method: "GET", path: pods + "/a/exec", code: 503, maybeActed: true},
		"an eviction":                {method: "POST", path: pods + "/a/eviction", body: named, code: 429},
		"a conflict is the caller's": {method: "PUT", path: pods + "/a", body: named, code: 409},
		"a mistake that is called 500": {
			method:  "PATCH",
			path:    pods + "/a",
			body:    "{}",
			code:    500,
			message: "failed to create typed patch object",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
				body, _ := io.ReadAll(r.Body)
				want(t, "body", string(body), c.body)
				if calls.Add(1) > 1 {
					return
				}
				if c.code == reset {
					panic(http.ErrAbortHandler)
				}
				// client-go would take this as permission to retry any request.
				w.Header().Set("Retry-After", "0")
				testfaults.Reject(w, c.code, c.message)
			})
			err := connect(t, newPool(t), through(front)).Typed().CoreV1().RESTClient().Verb(c.method).RequestURI(c.path).
				SetHeader("Content-Type", cmp.Or(c.contentType, "application/json")).Body([]byte(c.body)).Do(t.Context()).Error()
			want(t, "repeated", calls.Load() > 1, c.repeated)
			want(t, "succeeded", err == nil, c.repeated)
			want(t, "maybe acted", transport.IsLost(err), c.maybeActed)
			if c.maybeActed {
				wantError(t, err, "may have acted")
			}
		})
	}
}

func TestLostResponseCreatesOnce(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	front := testfaults.NewFront(t, testfaults.LoseResponse)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{GenerateName: "once-"}}
	_, err := connect(t, newPool(t), through(front)).Typed().CoreV1().Secrets(namespace).Create(t.Context(), secret, metav1.CreateOptions{})
	wantError(t, err, "was reset", "may have acted")
	list, err := connect(t, newPool(t), asAdmin(t)).Typed().CoreV1().Secrets(namespace).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	want(t, "objects", len(list.Items), 1)
}

func TestRequestTimeoutEndsEveryFault(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]testfaults.Fault{
		"no response": func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() },
		"headers and no body": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
		"endless 503": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(w, "<p>\ndown\n</p>", http.StatusServiceUnavailable)
		},
		"a long Retry-After": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", "3600")
			testfaults.Reject(w, http.StatusTooManyRequests, "busy")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			front := testfaults.NewFront(t, fault)
			options := through(front)
			options.RequestTimeout = time.Second
			_, err := get(t.Context(), connect(t, newPool(t), options), "/api")
			wantError(t, err, front.URL, "1s (request_timeout)")
			wantHidden(t, err, "\n")
		})
	}
}

func TestRequestTimeoutDoesNotEndWatch(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	options := asAdmin(t)
	options.RequestTimeout = 3 * time.Second
	secrets := connect(t, newPool(t), options).Typed().CoreV1().Secrets(namespace)
	watch, err := secrets.Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	must(t, err)
	defer watch.Stop()
	time.Sleep(options.RequestTimeout + 200*time.Millisecond)
	_, err = secrets.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "late"}}, metav1.CreateOptions{})
	must(t, err)
	want(t, "event", (<-watch.ResultChan()).Type, "ADDED")
}

func TestPermanentErrorFailsBeforeTimeout(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, nil)
	// While its dialling end is open, a connection's port can be taken by no listener.
	held, err := new(net.Dialer).DialContext(t.Context(), "tcp", front.Listener.Addr().String())
	must(t, err)
	defer func() { _ = held.Close() }()
	for text, options := range map[string]Options{
		"certificate verify failed": {Host: front.URL, APIKey: "hush"},
		"connection refused":        {Host: held.LocalAddr().String(), APIKey: "hush"},
		"does not speak TLS":        {Host: testfaults.NewProxy(t, front.URL).Listener.Addr().String(), APIKey: "hush"},
		"holds a line break":        {Host: front.URL, CACert: front.CAFile, APIKey: "hush\nX-Other: 1"},
	} {
		_, err := get(t.Context(), connect(t, newPool(t), options), "/api")
		wantError(t, err, text)
		wantHidden(t, err, "request_timeout")
		wantHidden(t, err, "hush")
	}
}

func TestRetryUntilTimeoutOnceServerWasReached(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, echoAuthorization)
	options := through(front)
	options.RequestTimeout = 3 * time.Second
	client := connect(t, newPool(t), options)
	wantSent(t, client, "Bearer any-token")
	front.Close()
	_, err := get(t.Context(), client, "/api")
	wantError(t, err, "Gave up after 3s")
}

func TestRedirectToAnotherServerIsRejected(t *testing.T) {
	t.Parallel()
	other := testfaults.NewFront(t, echoAuthorization)
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	_, err := get(t.Context(), connect(t, newPool(t), through(front)), "/api")
	wantError(t, err, "redirected to "+other.URL)
	want(t, "requests", other.Count(""), 0)
}

func TestServerWarningsAndErrorTypesArePreserved(t *testing.T) {
	t.Parallel()
	secrets := connect(t, newPool(t), asAdmin(t)).Typed().CoreV1().Secrets("default")
	ctx, log := withNoticeLog(t)
	odd := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "odd"},
		Type:       corev1.SecretTypeTLS,
		StringData: map[string]string{"tls.crt": "a", "tls.key": "b"},
	}
	_, err := secrets.Create(ctx, odd, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	must(t, err)
	wantText(t, strings.Join(log.Warnings(), ""), "PEM")
	_, err = secrets.Get(ctx, "odd", metav1.GetOptions{})
	want(t, "IsNotFound", apierrors.IsNotFound(err), true)
}
