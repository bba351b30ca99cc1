package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/child"
	"kubeplay/internal/task"
)

// TaskSubcommand is the argument with which this binary must call ServeOne, on the socket that is its standard input.
const TaskSubcommand = "task"

// RunDetached runs a task in a new process that may outlive this one, and returns its result.
// That is how a port-forward stays open after `kubeplay run` has exited. The end of ctx cancels the task.
func RunDetached(ctx context.Context, given task.Request) (json.RawMessage, error) {
	conn, err := startTaskProcess(context.WithoutCancel(ctx))
	if err != nil {
		return nil, fmt.Errorf("cannot start the task's process: %w", err)
	}
	return exchange(ctx, conn, given)
}

// startTaskProcess starts `kubeplay task` in a session of its own, and returns the connection to it.
func startTaskProcess(ctx context.Context) (net.Conn, error) {
	self, err := child.Self()
	if err != nil {
		return nil, err
	}
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	// If the process inherited our end, it would never see us hang up.
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	ours := os.NewFile(uintptr(pair[0]), "socket")
	defer ours.Close()
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	defer theirs.Close()

	command := child.Detached(ctx, self, TaskSubcommand)
	command.Stdin = theirs
	if err := command.Start(); err != nil {
		return nil, err
	}
	return net.FileConn(ours)
}

// exchange is the caller's side of the protocol. It sends a task, passes its lines to the task's callbacks,
// and returns its result. It closes the connection.
func exchange(ctx context.Context, conn net.Conn, given task.Request) (json.RawMessage, error) {
	defer conn.Close()
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stop()

	events := json.NewDecoder(conn)
	for {
		var result json.RawMessage
		line := event{Result: &result}
		err := events.Decode(&line)
		switch {
		case ctx.Err() != nil:
			return nil, errors.New("interrupted")
		case err != nil:
			return nil, errors.New("the task's process ended before the task did: run it again")
		case line.Version != "":
			if err := json.NewEncoder(conn).Encode(newRequest(given)); err != nil {
				return nil, fmt.Errorf("cannot send the task: %w", err)
			}
		case result != nil:
			return result, nil
		case line.Progress != "":
			given.OnProgress(line.Progress)
		case line.Prompt != "":
			given.OnPrompt(line.Prompt)
		case line.Trace != "":
			given.OnTrace(line.Trace)
		}
	}
}

// newRequest returns the form in which a task is sent.
func newRequest(given task.Request) request {
	return request{
		Module:     given.Module,
		Args:       ansible.Value{Any: given.Args},
		CheckMode:  given.CheckMode,
		Diff:       given.Diff,
		Registered: given.Registered,
		Trace:      given.OnTrace != nil,
		Files:      given.Files,
		Templates:  given.Templates,
		Siblings:   given.Siblings,
		Run:        given.Run,
	}
}
