package pod

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	gorilla "github.com/gorilla/websocket"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// closeWebSocket closes a stream cleanly but with no status, as a proxy may. The test cluster never does that.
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

// closeSPDY is like closeWebSocket, for a server that speaks only SPDY.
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

func TestExecWithNoStatusFailsAndIsNotRetried(t *testing.T) {
	for name, c := range map[string]struct {
		serve    http.HandlerFunc
		requests int32
	}{
		"WebSocket": {closeWebSocket, 1},
		"SPDY":      {closeSPDY, 2}, // SPDY is tried after one rejected WebSocket handshake.
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			container := containerBehind(t, func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				c.serve(w, r)
			})
			_, err := container.Exec(t.Context(), Command{Argv: []string{"true"}})
			if err == nil || !strings.Contains(err.Error(), "no exit status") {
				t.Errorf("want a lost connection, got %v", err)
			}
			if requests.Load() != c.requests {
				t.Errorf("want %d requests, got %d", c.requests, requests.Load())
			}
		})
	}
}

func TestExecProtocolFallback(t *testing.T) {
	const (
		v5   = "v5.channel.k8s.io"
		v4   = "v4.channel.k8s.io"
		both = v5 + " " + v4
	)
	for name, c := range map[string]struct {
		status  int
		stdin   io.Reader
		tried   []string
		message string
	}{
		"rejected":             {status: 400, tried: []string{both, "SPDY"}, message: "no SPDY here"},
		"rejected, with input": {status: 400, stdin: strings.NewReader("a"), tried: []string{v5, "SPDY", v4}, message: "no WebSocket here"},
		"it may have started":  {status: 502, tried: []string{both}, message: "may have run"},
	} {
		t.Run(name, func(t *testing.T) {
			tried := make(chan string, 10)
			container := containerBehind(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					tried <- "SPDY"
					http.Error(w, "no SPDY here", c.status)
					return
				}
				tried <- strings.Join(gorilla.Subprotocols(r), " ")
				http.Error(w, "no WebSocket here", c.status)
			})
			// The second command learns nothing from the first.
			for range 2 {
				_, err := container.Exec(t.Context(), Command{Argv: []string{"true"}, Stdin: c.stdin})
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

func TestExecStatus(t *testing.T) {
	for name, c := range map[string]struct {
		status  string
		code    int
		message string
	}{
		"success": {status: `{"status": "Success"}`},
		"an exit code": {
			status: `{"status": "Failure", "reason": "NonZeroExitCode", "details": {"causes": [{"reason": "ExitCode", "message": "3"}]}}`,
			code:   3,
		},
		"no such executable": {
			status:  `{"status": "Failure", "message": "exec: \"dump\": executable file not found in $PATH"}`,
			message: `the command "dump" was not found in pod a/b`,
		},
		"another failure": {status: `{"status": "Failure", "message": "boom"}`, message: "Failed to execute on pod a/b: boom"},
	} {
		t.Run(name, func(t *testing.T) {
			container := containerBehind(t, sendMessages("\x01out", "\x02err", "\x03"+c.status))
			var stdout, stderr Capture
			code, err := container.Exec(t.Context(), Command{Argv: []string{"dump"}, Stdout: &stdout, Stderr: &stderr})
			if code != c.code || messageOf(err) != c.message {
				t.Errorf("got %d, %v; want %d, %q", code, err, c.code, c.message)
			}
			if got := stdout.Take() + " " + stderr.Take(); got != "out err" {
				t.Errorf("got the output %q", got)
			}
		})
	}
}

// sendMessages returns a WebSocket handler that sends the messages, and then waits for the client to close.
func sendMessages(messages ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		conn, err := (&gorilla.Upgrader{Subprotocols: gorilla.Subprotocols(r)}).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer conn.Close()
		for _, message := range messages {
			_ = conn.WriteMessage(gorilla.BinaryMessage, []byte(message))
		}
		for err == nil {
			_, _, err = conn.ReadMessage()
		}
	}
}

func messageOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
