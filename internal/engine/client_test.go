package engine

import (
	"context"
	"net"
	"reflect"
	"slices"
	"testing"

	"kubeplay/internal/ansible"
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/task"
)

// connectToOne returns a connection to ServeOne, which has returned when the test ends.
func connectToOne(t *testing.T, run Runner) net.Conn {
	ours, theirs := net.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		ServeOne(t.Context(), theirs, run, Record{})
	}()
	t.Cleanup(func() { <-done })
	return ours
}

func TestExchangeCarriesTheTaskItsLinesAndItsResult(t *testing.T) {
	var lines []string
	show := func(line string) { lines = append(lines, line) }
	sent := task.Request{
		Module: "k8s_port_forward", Args: map[string]any{"port": int64(80)}, Diff: true,
		Run:        forward.Run{ID: "run", Controller: 7, Subshells: []int{8}},
		OnProgress: show, OnPrompt: show, OnTrace: show,
	}
	conn := connectToOne(t, func(_ context.Context, got task.Request) ansible.Encoded {
		if !reflect.DeepEqual(newRequest(got), newRequest(sent)) {
			t.Errorf("the task arrived as %+v", got)
		}
		got.OnProgress("waiting")
		got.OnPrompt("log in")
		got.OnTrace("GET")
		return ansible.Encoded{[]byte(`{"changed":true}`)}
	})
	result, err := exchange(t.Context(), conn, sent)
	if string(result) != `{"changed":true}` || err != nil || !slices.Equal(lines, []string{"waiting", "log in", "GET"}) {
		t.Errorf("got %s, %v, after the lines %q", result, err, lines)
	}
}

func TestExchangeCancelsTheTask(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	cancelled := make(chan struct{})
	conn := connectToOne(t, func(ctx context.Context, _ task.Request) ansible.Encoded {
		interrupt()
		<-ctx.Done()
		close(cancelled)
		return ansible.Encoded{[]byte(`{}`)}
	})
	if result, err := exchange(ctx, conn, task.Request{}); err == nil {
		t.Errorf("got the result %s", result)
	}
	<-cancelled
}
