package transport

import (
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/streaming/pkg/httpstream"
)

func TestUpgrade(t *testing.T) {
	rejected := func(cause error) fakeServer { return breakWith(&httpstream.UpgradeFailureError{Cause: cause}) }
	ignoresContext := func(*http.Request) (*http.Response, error) {
		time.Sleep(time.Minute)
		return nil, errReset
	}
	for name, c := range map[string]struct {
		dialer       fakeServer
		wantAttempts int
		wantError    string
		// wantFallback says that the caller can still recognise the error, and fall back to SPDY.
		wantLost, wantFallback bool
	}{
		"accepted":           {dialer: failWith(http.StatusSwitchingProtocols, ""), wantAttempts: 1},
		"connection refused": {dialer: once(breakWith(errRefused)), wantAttempts: 2},
		"429 from a proxy":   {dialer: once(rejected(errors.New("bad handshake (429 Too Many Requests)"))), wantAttempts: 2},
		"connection reset":   {dialer: breakWith(errReset), wantAttempts: 1, wantError: "was reset", wantLost: true},
		"no response":        {dialer: ignoresContext, wantAttempts: 1, wantError: timedOut, wantLost: true},
		"401":                {dialer: rejected(apierrors.NewUnauthorized("no")), wantAttempts: 1, wantError: "Log in", wantFallback: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, testServer+podsPath+"/a/exec", nil)
				wantEqual(t, "error", err, nil)
				request.Header.Set("Sec-WebSocket-Protocol", "v5.channel.k8s.io")
				var attempts int
				response, err := newTestClient(t, stall).Wrap(counted(&attempts, c.dialer)).RoundTrip(request)
				// Let a dialer that ignores its context finish.
				time.Sleep(time.Minute)
				synctest.Wait()
				wantEqual(t, "attempts", attempts, c.wantAttempts)
				wantEqual(t, "lost", IsLost(err), c.wantLost)
				wantEqual(t, "upgrade failure", httpstream.IsUpgradeFailure(err), c.wantFallback)
				if c.wantError != "" {
					wantError(t, err, c.wantError)
					return
				}
				if err != nil {
					t.Fatal(err)
				}
				_ = response.Body.Close()
			})
		})
	}
}
