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
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/task"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// serve returns a connection that has had the greeting, and a channel that closes when the engine has exited.
func serve(t *testing.T, run engine.Runner) (net.Conn, *bufio.Reader, <-chan struct{}) {
	t.Helper()
	directory, err := os.MkdirTemp("", "engine") //nolint:usetesting // A test's own directory is too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(directory, "socket"))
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
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		server.Serve(t.Context())
	}()
	t.Cleanup(func() {
		<-exited
		_ = conn.Close()
		if _, err := os.Stat(directory); err == nil {
			t.Error("the engine left its directory behind")
		}
	})
	responses := bufio.NewReader(conn)
	wantLine(t, responses, `{"version":`)
	return conn, responses, exited
}

func wantLine(t *testing.T, responses *bufio.Reader, start string) {
	t.Helper()
	if line, err := responses.ReadString('\n'); !strings.HasPrefix(line, start) {
		t.Fatalf("want %s, got %q, %v", start, line, err)
	}
}

func TestServeCancelsATaskOnHangUpAndExitsWhenIdle(t *testing.T) {
	conn, responses, exited := serve(t, func(ctx context.Context, request task.Request) ansible.Encoded {
		request.OnProgress("started")
		<-ctx.Done()
		return ansible.Encoded{[]byte(`{}`)}
	})
	_, _ = conn.Write([]byte("{}\n"))
	wantLine(t, responses, `{"progress":"started"}`)
	select {
	case <-exited:
		t.Fatal("the engine exited during a task")
	case <-time.After(700 * time.Millisecond):
	}
	_ = conn.Close()
	<-exited
}

func TestServeRejectsInvalidJSON(t *testing.T) {
	conn, responses, _ := serve(t, nil)
	_, _ = conn.Write([]byte("nonsense\n"))
	wantLine(t, responses, `{"result":{"changed":false,"failed":true,"msg":"The kubeplay engine could not read the task`)
}

func TestServeRejectsARepeatedRequest(t *testing.T) {
	conn, responses, _ := serve(t, func(context.Context, task.Request) ansible.Encoded {
		return ansible.Encoded{[]byte(`{"changed":true}`)}
	})
	again, err := new(net.Dialer).DialContext(t.Context(), "unix", conn.RemoteAddr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer again.Close()
	const request = `{"id": {"run": "a1", "task": "b2"}}` + "\n"
	_, _ = conn.Write([]byte(request))
	wantLine(t, responses, `{"result":{"changed":true}}`)
	_, _ = again.Write([]byte(request))
	responses = bufio.NewReader(again)
	wantLine(t, responses, `{"version":`)
	wantLine(t, responses, `{"result":{"changed":false,"failed":true,"msg":"The connection was lost`)
}

func TestServeStaysWhileAForwardIsOpen(t *testing.T) {
	run := forward.Run{ID: t.TempDir(), Controller: os.Getpid()}
	record := forward.Record{Pod: "web", Port: 80}
	conn, responses, exited := serve(t, func(ctx context.Context, request task.Request) ansible.Encoded {
		opened, _, err := run.Open(ctx, forward.Target{}, record)
		if err != nil {
			t.Error(err)
			return nil
		}
		request.OnForward(opened)
		return ansible.Encoded{[]byte(`{}`)}
	})
	_, _ = conn.Write([]byte("{}\n"))
	wantLine(t, responses, `{"result":{}}`)
	_ = conn.Close()
	select {
	case <-exited:
		t.Fatal("the engine exited while a forward was open")
	case <-time.After(700 * time.Millisecond):
	}
	if open, err := run.List(t.Context()); len(open) != 1 || err != nil {
		t.Errorf("the forwards are %v, %v", open, err)
	}
	if err := run.Close(t.Context(), record.Name()); err != nil {
		t.Error(err)
	}
	<-exited
}
