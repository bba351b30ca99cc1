package module

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/child"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/pod/forward"
)

// ForwardSubcommand is the argument with which this program must call KeepForward.
const ForwardSubcommand = "forward"

// forwardOrder is a k8s_port_forward task, as its process gets it on standard input.
type forwardOrder[A any] struct {
	Args  A
	Files map[string][]byte
	Diff  bool
	Run   forward.Run
}

// inOwnProcess does the task again in a process that stays, since an engine ends when it is idle.
func (t *task) inOwnProcess(ctx context.Context) (ansible.Result, error) {
	self, err := child.Self()
	if err != nil {
		return nil, err
	}
	order, err := json.Marshal(forwardOrder[any]{Args: t.Args, Files: t.Files, Diff: t.Diff, Run: t.Run})
	if err != nil {
		return nil, err
	}
	starting, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, kill)()
	command := child.Detached(starting, self, ForwardSubcommand)
	command.Stdin = bytes.NewReader(order)
	answers, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the forward's process: %w", err)
	}
	var result ansible.Result
	err = json.NewDecoder(answers).Decode(&result)
	go func() {
		_ = command.Wait()
		kill()
	}()
	if err != nil {
		return nil, errors.New("the forward's process ended before it had opened the port: run the task again")
	}
	return result, nil
}

// KeepForward runs the task that inOwnProcess sends, writes its result, and then serves the forward until that ends.
func KeepForward(ctx context.Context, input io.Reader, output io.Writer) error {
	var order forwardOrder[ansible.Value]
	if err := json.NewDecoder(input).Decode(&order); err != nil {
		return err
	}
	var opened *forward.Forward
	task := Task{Module: "k8s_port_forward", Args: order.Args.Any, Files: order.Files, Diff: order.Diff, Run: order.Run}
	task.keep = func(f *forward.Forward) { opened = f }
	result := NewRunner().Encode(ctx, task)
	child.CloseInherited()
	err := result.Write(output)
	if opened != nil {
		opened.Keep(ctx)
	}
	return err
}

// holdForward keeps sending a line, so that the connection notices when the controller has gone.
func holdForward(ctx context.Context, run forward.Run, name string) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	parallel.Each(2, 2, func(side int) {
		if side == 0 {
			defer cancel()
			err = run.Hold(ctx, name)
			return
		}
		for parallel.Sleep(ctx, time.Second) == nil {
			notice.Progress(ctx, ".")
		}
	})
	return err
}
