// Package engine serves a run's tasks over a Unix socket, for as long as the run lasts.
//
// A connection carries one task, as lines of JSON. The engine sends its version and build ID as a greeting, and the caller sends a request.
// The engine then sends any lines of progress, prompt or trace, and the result. A caller that got no greeting knows that
// nothing was done, and may start another engine. A caller that hangs up cancels its task.
package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"kubeplay"
	"kubeplay/internal/ansible"
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/predict/journal"
	"kubeplay/internal/prune"
	"kubeplay/internal/task"
)

// Runner runs one task and returns its result as JSON.
type Runner func(ctx context.Context, request task.Request) ansible.Encoded

// request is a task.Request as the collection sends it.
type request struct {
	// ID, if set, keeps a request that a connection repeats from being run twice.
	ID *TaskID `json:"id"`

	Module     string            `json:"module"`
	Args       ansible.Value     `json:"args"`
	CheckMode  bool              `json:"check_mode"`
	Diff       bool              `json:"diff"`
	Plan       bool              `json:"plan"`
	Registered bool              `json:"registered"`
	TextDiff   bool              `json:"text_diff"`
	Trace      bool              `json:"trace"`
	Files      map[string][]byte `json:"files"`
	Stdin      []byte            `json:"stdin"`
	Templates  []task.Template   `json:"templates"`
	Inventory  task.Inventory    `json:"inventory"`
	Siblings   prune.Siblings    `json:"siblings"`
	Run        forward.Run       `json:"run"`

	Predictions *journal.Input `json:"predictions"`
}

// event is a line from the engine. One of its fields is set.
type event struct {
	Progress string `json:"progress,omitempty"`
	Prompt   string `json:"prompt,omitempty"`
	Trace    string `json:"trace,omitempty"`
	Version  string `json:"version,omitempty"`
	Result   any    `json:"result,omitempty"`
}

// serveConn reads one task from a connection, runs it, and writes its result. It closes the connection.
// It adds the task's ID to record first, so that no task runs twice. It cancels the task if the caller hangs up.
func serveConn(ctx context.Context, conn net.Conn, record Record, run Runner) {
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
	send(event{Version: kubeplay.Build})

	var r request
	if err := json.NewDecoder(conn).Decode(&r); err != nil {
		send(event{Result: ansible.Failure(fmt.Sprintf("The kubeplay engine could not read the task: %v", err))})
		return
	}
	if r.ID != nil {
		if err := record.Add(*r.ID); err != nil {
			send(event{Result: ansible.Failure(err.Error())})
			return
		}
	}
	// The caller sends nothing more, so the read ends only when it hangs up.
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	given := task.Request{
		Module: r.Module, Args: r.Args.Any, CheckMode: r.CheckMode, Diff: r.Diff, Plan: r.Plan, Registered: r.Registered,
		Files: r.Files, Templates: r.Templates, Siblings: r.Siblings, Run: r.Run, Predictions: r.Predictions, TextDiff: r.TextDiff,
		Inventory: r.Inventory, Stdin: r.Stdin,
	}
	given.OnProgress = func(line string) { send(event{Progress: line}) }
	given.OnPrompt = func(line string) { send(event{Prompt: line}) }
	if r.Trace {
		given.OnTrace = func(line string) { send(event{Trace: line}) }
	}
	result := run(ctx, given)
	sending.Lock()
	defer sending.Unlock()
	// A result may be large, so it is written in its parts, without a copy.
	line := slices.Concat(ansible.Encoded{[]byte(`{"result":`)}, result, ansible.Encoded{[]byte("}\n")})
	_ = line.Write(conn) // An error means that the caller has gone.
}
