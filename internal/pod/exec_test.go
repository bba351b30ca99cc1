package pod

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	gorilla "github.com/gorilla/websocket"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"kubeplay/internal/cluster"
)

// These servers stand in for a proxy that closes a stream politely, which the test cluster never does.
func closeWebSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := (&gorilla.Upgrader{Subprotocols: gorilla.Subprotocols(r)}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.WriteMessage(gorilla.BinaryMessage, []byte("\x01half"))
	_ = conn.WriteMessage(gorilla.CloseMessage, gorilla.FormatCloseMessage(gorilla.CloseNormalClosure, ""))
	_, _, _ = conn.ReadMessage()
}

func closeSPDY(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.Error(w, "no WebSocket here", http.StatusBadRequest)
		return
	}
	if _, err := httpstream.Handshake(r, w, []string{"v4.channel.k8s.io"}); err != nil {
		return
	}
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			_ = stream.Close()
		}()
		return nil
	})
	<-conn.CloseChan()
}

func TestAStreamThatEndsWithNoStatusFailsAndIsNotRunAgain(t *testing.T) {
	for name, serve := range map[string]func(http.ResponseWriter, *http.Request){"WebSocket": closeWebSocket, "SPDY": closeSPDY} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				serve(w, r)
			}))
			defer server.Close()
			client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy"})
			if err != nil {
				t.Fatal(err)
			}
			_, err = Container{Client: client, Namespace: "a", Pod: "b"}.Exec(t.Context(), Command{Argv: []string{"true"}})
			if err == nil || !strings.Contains(err.Error(), "no exit status") {
				t.Errorf("want a lost connection, got %v", err)
			}
			// SPDY is tried after one refused WebSocket handshake.
			if want := map[string]int32{"WebSocket": 1, "SPDY": 2}[name]; requests.Load() != want {
				t.Errorf("want %d requests, got %d", want, requests.Load())
			}
		})
	}
}

func TestTheProtocolIsChosenByOneRule(t *testing.T) {
	const v5, v4, both = "v5.channel.k8s.io", "v4.channel.k8s.io", "v5.channel.k8s.io v4.channel.k8s.io"
	for name, c := range map[string]struct {
		refusal int
		stdin   io.Reader
		tried   []string
		message string
	}{
		"refused":             {refusal: 400, tried: []string{both, "SPDY"}, message: "no SPDY here"},
		"refused, with input": {refusal: 400, stdin: strings.NewReader("a"), tried: []string{v5, "SPDY", v4}, message: "no WebSocket here"},
		"it may have started": {refusal: 502, tried: []string{both}, message: "may have run"},
	} {
		t.Run(name, func(t *testing.T) {
			tried := make(chan string, 10)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					tried <- "SPDY"
					http.Error(w, "no SPDY here", c.refusal)
					return
				}
				tried <- strings.Join(gorilla.Subprotocols(r), " ")
				http.Error(w, "no WebSocket here", c.refusal)
			}))
			defer server.Close()
			client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy"})
			if err != nil {
				t.Fatal(err)
			}
			// The second command learns nothing from the first.
			for range 2 {
				_, err = Container{Client: client, Namespace: "a", Pod: "b"}.Exec(t.Context(), Command{Argv: []string{"true"}, Stdin: c.stdin})
				var got []string
				for len(tried) > 0 {
					got = append(got, <-tried)
				}
				if err == nil || !strings.Contains(err.Error(), c.message) || !slices.Equal(got, c.tried) {
					t.Errorf("tried %q, and got %v", got, err)
				}
			}
		})
	}
}

func TestOutputPastTheLimitIsRefused(t *testing.T) {
	var capture Capture
	if _, err := capture.Write(make([]byte, MaxOutput+1)); err == nil || !strings.Contains(err.Error(), "128 MiB") {
		t.Errorf("want the limit named, got %v", err)
	}
}
