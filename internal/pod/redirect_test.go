package pod

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"kubeplay/internal/cluster"
)

// containerBehind returns a container of the pod a/b, whose API server is serve.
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

// The server acts like one that has lost its connection to the node.
func TestExecRedirectedSuccessWithoutMarkerIsLost(t *testing.T) {
	c := containerBehind(t, sendMessages("\x01half", "\x03"+`{"status": "Success"}`))
	for name, stdin := range map[string]Input{"no input": nil, "a large input": strings.NewReader(strings.Repeat("x", 2*maxUnreadInput))} {
		_, err := c.ExecRedirected(t.Context(), Redirected{Argv: []string{"dump"}, Stdin: stdin, Verify: true})
		if !errors.Is(err, ErrLost) || !errors.Is(err, errNoMarker) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// sizeless is an input that reports no size, like a file in /proc.
type sizeless struct{ Input }

func (sizeless) Size() int64 { return 0 }

func TestExecRedirectedAttachesOnlyInputWithBytes(t *testing.T) {
	for text, want := range map[string]string{"": "", "x": "true"} {
		asked := make(chan string, 1)
		c := containerBehind(t, func(w http.ResponseWriter, r *http.Request) {
			select {
			case asked <- r.URL.Query().Get("stdin"):
			default:
			}
			w.WriteHeader(http.StatusForbidden)
		})
		_, err := c.ExecRedirected(t.Context(), Redirected{Argv: []string{"cat"}, Stdin: sizeless{strings.NewReader(text)}})
		if got := <-asked; got != want || err == nil {
			t.Errorf("%q: asked for stdin=%q and got the error %v, want stdin=%q", text, got, err, want)
		}
	}
}
