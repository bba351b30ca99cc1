package pod

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	gorilla "github.com/gorilla/websocket"

	"kubeplay/internal/cluster"
)

func containerBehind(t *testing.T, serve http.HandlerFunc) Container {
	t.Helper()
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy"})
	if err != nil {
		t.Fatal(err)
	}
	return Container{Client: client, Namespace: "a", Pod: "b"}
}

// The server acts as one does that has lost its connection to the node.
func TestASuccessWithoutTheCommandsEndIsALostConnection(t *testing.T) {
	c := containerBehind(t, func(w http.ResponseWriter, r *http.Request) {
		conn, err := (&gorilla.Upgrader{Subprotocols: gorilla.Subprotocols(r)}).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer conn.Close()
		_ = conn.WriteMessage(gorilla.BinaryMessage, []byte("\x01half"))
		_ = conn.WriteMessage(gorilla.BinaryMessage, []byte("\x03"+`{"status": "Success"}`))
		for err == nil {
			_, _, err = conn.ReadMessage()
		}
	})
	for name, stdin := range map[string]Input{"no input": nil, "a large input": strings.NewReader(strings.Repeat("x", 2*safeUnread))} {
		_, err := c.ExecRedirected(t.Context(), Redirected{Argv: []string{"dump"}, Stdin: stdin, Verify: true})
		if !errors.Is(err, ErrLost) || !errors.Is(err, errNoMarker) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
