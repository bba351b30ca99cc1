//go:build integration && !nopods

package pods

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kubeplay/internal/pod"
	"kubeplay/internal/pod/host"
	"kubeplay/internal/pod/transfer"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

func (b copyBox) gatewayErrorRunsNothingTwice(t *testing.T) {
	var requests atomic.Int32
	c := viaProxy(t, b.Root, time.Minute, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		requests.Add(1)
		testfaults.ServeWithoutResponse(r, server)
		http.Error(w, "upstream is gone", http.StatusBadGateway)
	})
	_, err := c.Exec(t.Context(), pod.Command{Argv: []string{"true"}})
	if err == nil || !strings.Contains(err.Error(), "may have run") || requests.Load() != 1 {
		t.Errorf("want the handshake sent once, and a failure: %d requests, %v", requests.Load(), err)
	}
}

func (b copyBox) protocolV4Works(t *testing.T) {
	c := viaProxy(t, b.Root, time.Minute, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("Upgrade") != "" && !strings.Contains(r.Header.Get("Sec-WebSocket-Protocol"), "v4.") {
			http.Error(w, "not here", http.StatusBadRequest)
			return
		}
		r.Header.Set("Sec-WebSocket-Protocol", "v4.channel.k8s.io")
		server.ServeHTTP(w, r)
	})
	for _, input := range []string{"", "a\x00b\n", strings.Repeat("0123456789\n", 30000)} {
		var output strings.Builder
		command := pod.Command{Argv: []string{"sh", "-c", "cat; exit 3"}, Stdin: strings.NewReader(input), Stdout: &output}
		code, err := c.Exec(t.Context(), command)
		if err != nil || code != 3 || output.String() != input {
			t.Errorf("%d bytes came back as %d, with status %d and %v", len(input), output.Len(), code, err)
		}
	}
	source := e2e.WriteTree(t, map[string]string{"big": strings.Repeat("0123456789\n", 30000)})
	back := t.TempDir() + "/back"
	_, err := put(t, c, source+"/", "/work/v4")(transfer.Options{})
	testfaults.Must(t, err)
	_, err = get(t, c, "/work/v4", back)(transfer.Options{})
	testfaults.Must(t, err)
	if !maps.Equal(e2e.ReadTree(t, back), e2e.ReadTree(t, source)) {
		t.Error("the directory came back changed")
	}
}

func (b copyBox) connectionOutputIsLimited(t *testing.T) {
	script := fmt.Sprintf("echo BECAME; head -c %d /dev/zero", pod.MaxOutput+1)
	_, plainErr := host.Run(t.Context(), b.Root, "sh", script, nil)
	_, becomeErr := host.Become{Method: "su", Success: "BECAME"}.Run(t.Context(), b.Root, "sh", script, nil)
	if !errors.Is(plainErr, pod.ErrTooMuchOutput) || !errors.Is(becomeErr, pod.ErrTooMuchOutput) {
		t.Errorf("got %v, and with become %v", plainErr, becomeErr)
	}
}

func (b copyBox) stalledCopyEnds(t *testing.T) {
	t.Parallel()
	b.Run(t, "mkdir /work/hung")
	c := viaProxy(t, b.Root, 5*time.Second, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		query := r.URL.Query()
		// Its tar hangs, as it would on a dead disk.
		query["command"][2] = "tar() { sleep 600; }\n" + query["command"][2]
		r.URL.RawQuery = query.Encode()
		server.ServeHTTP(w, r)
	})
	wantCopyFailure(t, "moved nothing for 50s", get(t, c, "/work/hung", t.TempDir()))
}
