// Package engine serves a run's tasks over a Unix socket, for as long as the run lasts.
//
// A connection carries one task, as lines of JSON. The engine greets; the caller sends a module.Request;
// the engine sends any lines of progress or trace, and then the result. A caller that was not greeted knows that
// nothing was done, and may start another engine. A caller that hangs up cancels its task.
package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"sync"

	"kubeplay"
	"kubeplay/internal/ansible"
	"kubeplay/internal/module"
)

// Runner runs one task and returns its result as JSON.
type Runner func(ctx context.Context, request module.Request, say func(module.Line)) json.RawMessage

type event struct {
	module.Line

	Version string `json:"version,omitempty"`
	Result  any    `json:"result,omitempty"`
}

func converse(ctx context.Context, conn net.Conn, run Runner) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	var sending sync.Mutex
	send := func(e event) {
		sending.Lock()
		defer sending.Unlock()
		if json.NewEncoder(conn).Encode(e) != nil {
			cancel()
		}
	}
	send(event{Version: kubeplay.Version})

	var request module.Request
	if err := json.NewDecoder(conn).Decode(&request); err != nil {
		send(event{Result: ansible.Failure(fmt.Sprintf("The kubeplay engine could not read the task: %v", err))})
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	send(event{Result: run(ctx, request, func(line module.Line) { send(event{Line: line}) })})
}
