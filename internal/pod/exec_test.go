package pod

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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

func succeedOverWebSocket(w http.ResponseWriter, r *http.Request) {
	if conn, err := (&gorilla.Upgrader{Subprotocols: gorilla.Subprotocols(r)}).Upgrade(w, r, nil); err == nil {
		defer conn.Close()
		_ = conn.WriteMessage(gorilla.BinaryMessage, []byte("\x03"+`{"status":"Success"}`))
		_, _, _ = conn.ReadMessage()
	}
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

func TestAnUnrepeatableCommandTurnsToAWebSocketForGoodWhereSPDYIsBlocked(t *testing.T) {
	upgradeOnly := func(w http.ResponseWriter, r *http.Request) net.Conn {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n"+
			"X-Stream-Protocol-Version: "+r.Header.Get("X-Stream-Protocol-Version")+"\r\n\r\n")
		return conn
	}
	for name, block := range map[string]http.HandlerFunc{
		"refused":          func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) },
		"a gateway's 502":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"never answered":   func(http.ResponseWriter, *http.Request) { <-t.Context().Done() },
		"granted and cut":  func(w http.ResponseWriter, r *http.Request) { _ = upgradeOnly(w, r).Close() },
		"granted and deaf": func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, upgradeOnly(w, r)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var commands, lateSPDY atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					lateSPDY.Add(commands.Load() / 2)
					block(w, r)
				} else {
					commands.Add(1)
					succeedOverWebSocket(w, r)
				}
			}))
			defer server.Config.Close()
			client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy", RequestTimeout: 6 * time.Second})
			for i := 0; i < 3 && err == nil; i++ {
				_, err = Container{Client: client, Namespace: "a", Pod: "b"}.Exec(t.Context(), Command{Argv: []string{"true"}, Unrepeatable: true})
			}
			if err != nil || commands.Load() != 3 || lateSPDY.Load() != 0 || !client.SPDY().Blocked() {
				t.Errorf("got %d commands, %d tries of SPDY after the second, and %v", commands.Load(), lateSPDY.Load(), err)
			}
		})
	}
}

func TestAShortOutageIsNotTakenForAProxyThatBlocksSPDY(t *testing.T) {
	var outage, sawSPDY atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodPost:
			succeedOverWebSocket(w, r)
		case outage.Load():
			w.WriteHeader(http.StatusBadGateway)
		default:
			sawSPDY.Store(true)
			closeSPDY(w, r)
		}
	}))
	defer server.Close()
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy", RequestTimeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	for i, down := range []bool{true, false, true, true, false} {
		outage.Store(down)
		sawSPDY.Store(false)
		_, err := Container{Client: client, Namespace: "a", Pod: "b"}.Exec(t.Context(), Command{Argv: []string{"true"}, Unrepeatable: true})
		if down && err != nil || sawSPDY.Load() == down {
			t.Errorf("command %d, with SPDY down: %t, went over SPDY: %t, and gave %v", i+1, down, sawSPDY.Load(), err)
		}
	}
}

func TestSilenceWhereSPDYWorksIsATimeoutThatStartsNothing(t *testing.T) {
	var webSockets atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			webSockets.Add(1)
		}
		<-t.Context().Done()
	}))
	defer server.Config.Close()
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy", RequestTimeout: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	client.SPDY().NoteSuccess()
	_, err = Container{Client: client, Namespace: "a", Pod: "b"}.Exec(t.Context(), Command{Argv: []string{"true"}, Unrepeatable: true})
	if err == nil || !strings.Contains(err.Error(), "request_timeout") || errors.Is(err, ErrLost) || webSockets.Load() != 0 {
		t.Errorf("got %d WebSockets, and %v", webSockets.Load(), err)
	}
}

func TestOutputPastTheLimitIsRefused(t *testing.T) {
	var capture Capture
	if _, err := capture.Write(make([]byte, MaxOutput+1)); err == nil || !strings.Contains(err.Error(), "128 MiB") {
		t.Errorf("want the limit named, got %v", err)
	}
}
