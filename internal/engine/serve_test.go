package engine_test

import (
	"bufio"
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"kubeplay/internal/ansible"
	"kubeplay/internal/engine"
	"kubeplay/internal/task"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// serve returns a connection that has been greeted, and a channel that closes when the engine has left.
func serve(t *testing.T, run engine.Runner) (net.Conn, *bufio.Reader, <-chan struct{}) {
	t.Helper()
	folder, err := os.MkdirTemp("", "engine") //nolint:usetesting // A test's own folder is too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(folder, "socket"))
	if err != nil {
		t.Fatal(err)
	}
	conn, err := new(net.Dialer).DialContext(t.Context(), "unix", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	server := engine.Engine{
		Listener: listener, Run: run, Record: engine.Record{Directories: []string{t.TempDir()}},
		Controller: os.Getpid(), IdleLimit: 300 * time.Millisecond,
	}
	left := make(chan struct{})
	go func() {
		defer close(left)
		server.Serve(t.Context())
	}()
	t.Cleanup(func() {
		<-left
		_ = conn.Close()
		if _, err := os.Stat(folder); err == nil {
			t.Error("the engine left its folder behind")
		}
	})
	answers := bufio.NewReader(conn)
	wantLine(t, answers, `{"version":`)
	return conn, answers, left
}

func wantLine(t *testing.T, answers *bufio.Reader, start string) {
	t.Helper()
	if line, err := answers.ReadString('\n'); !strings.HasPrefix(line, start) {
		t.Fatalf("want %s, got %q, %v", start, line, err)
	}
}

func TestHangingUpCancelsTheTaskAndAnIdleEngineLeaves(t *testing.T) {
	conn, answers, left := serve(t, func(ctx context.Context, request task.Request) ansible.Encoded {
		request.OnProgress("started")
		<-ctx.Done()
		return ansible.Encoded{[]byte(`{}`)}
	})
	_, _ = conn.Write([]byte("{}\n"))
	wantLine(t, answers, `{"progress":"started"}`)
	select {
	case <-left:
		t.Fatal("the engine left during a task")
	case <-time.After(700 * time.Millisecond):
	}
	_ = conn.Close()
	<-left
}

func TestARequestThatIsNotJSONFailsClearly(t *testing.T) {
	conn, answers, _ := serve(t, nil)
	_, _ = conn.Write([]byte("nonsense\n"))
	wantLine(t, answers, `{"result":{"changed":false,"failed":true,"msg":"The kubeplay engine could not read the task`)
}

func TestARequestThatAConnectionRepeatsIsNotRunAgain(t *testing.T) {
	conn, answers, _ := serve(t, func(context.Context, task.Request) ansible.Encoded {
		return ansible.Encoded{[]byte(`{"changed":true}`)}
	})
	again, err := new(net.Dialer).DialContext(t.Context(), "unix", conn.RemoteAddr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer again.Close()
	const request = `{"id": {"run": "a1", "task": "b2"}}` + "\n"
	_, _ = conn.Write([]byte(request))
	wantLine(t, answers, `{"result":{"changed":true}}`)
	_, _ = again.Write([]byte(request))
	answers = bufio.NewReader(again)
	wantLine(t, answers, `{"version":`)
	wantLine(t, answers, `{"result":{"changed":false,"failed":true,"msg":"The connection was lost`)
}
