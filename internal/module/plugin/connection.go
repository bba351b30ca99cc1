package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/borrow"
	"kubeplay/internal/pod/host"
	"kubeplay/internal/pod/stream"
	"kubeplay/internal/pod/transfer"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

// connectionPut copies a file from the controller into the container.
func connectionPut(ctx context.Context, t *task.Task, a *connectionFile) (ansible.Result, error) {
	return a.Options.inSession(ctx, t, a.Shell, borrow.Step{}, func(ctx context.Context, s host.Session) (ansible.Result, error) {
		c := s.Direct()
		if info, err := os.Stat(string(a.Local)); err == nil && info.Size() <= stream.MaxInput {
			c = s.Streamed()
		}
		return nil, transfer.PutFile(ctx, c, string(a.Local), string(a.Remote))
	})
}

// connectionFetch copies a file from the container to the controller.
func connectionFetch(ctx context.Context, t *task.Task, a *connectionFile) (ansible.Result, error) {
	return a.Options.inSession(ctx, t, a.Shell, borrow.Step{}, func(ctx context.Context, s host.Session) (ansible.Result, error) {
		return nil, transfer.GetFile(ctx, s.Direct(), string(a.Remote), string(a.Local))
	})
}

// workspaces caches, for each container, where Ansible can write its temporary files.
var workspaces host.Workspaces

// streams holds the exec streams that stay open between commands.
var streams stream.Pool

// connectionFile holds the arguments of connection.put and connection.fetch. The paths are bytes, since they need not be UTF-8.
type connectionFile struct {
	Options connectionOptions `json:"options"`
	Shell   string            `json:"shell"`
	Local   []byte            `json:"local"`
	Remote  []byte            `json:"remote"`
}

// connectionCommand holds the arguments of connection.exec.
type connectionCommand struct {
	Options connectionOptions `json:"options"`
	Shell   string            `json:"shell"`
	Command []byte            `json:"command"`
	Become  *host.Become      `json:"become"`
}

// connectionExec runs one of Ansible's shell commands in the container, as the become user if there is one.
func connectionExec(ctx context.Context, t *task.Task, a *connectionCommand) (ansible.Result, error) {
	if a.Become != nil {
		t.Mask.HideInMessages(string(a.Become.Password))
	}
	step := borrow.StepOf(a.Shell, string(a.Command))
	return a.Options.inSession(ctx, t, a.Shell, step, func(ctx context.Context, s host.Session) (ansible.Result, error) {
		return a.run(ctx, s, t.Stdin)
	})
}

// run runs the command with this input. An exit code other than 0 is not an error, unless explainFailure recognizes its cause.
func (a *connectionCommand) run(ctx context.Context, s host.Session, input []byte) (ansible.Result, error) {
	c := s.Container
	workspace, err := workspaces.Of(ctx, s)
	if err != nil {
		return unreachable(a.explainMissingShell(c, err))
	}
	output, err := s.Run(ctx, workspace, string(a.Command), input, a.Become)
	if errors.As(err, &host.BecomeError{}) || errors.Is(err, pod.ErrTooMuchOutput) {
		return nil, err
	}
	if err != nil {
		return unreachable(a.explainMissingShell(c, err))
	}
	if err := a.explainFailure(c, workspace, input, output); err != nil {
		return nil, err
	}
	return ansible.Result{"rc": output.Code, "stdout": output.Stdout, "stderr": a.explainKill(c, input, output)}, nil
}

// unreachable returns the result that makes Ansible treat the host as unreachable, and not the task as failed.
func unreachable(err error) (ansible.Result, error) {
	return ansible.Result{"unreachable": true}, err
}

// connectionReset closes the container's streams, so that the next task starts a new shell and a new Python.
func connectionReset(ctx context.Context, t *task.Task, a *connectionCommand) (ansible.Result, error) {
	// A container that can't be found has no stream that works.
	_ = a.Options.inContainer(ctx, t, func(_ context.Context, c pod.Container, _ *corev1.Pod) { streams.Close(c) })
	return nil, nil
}

// sessionWork is the part of a call that needs the container.
type sessionWork func(context.Context, host.Session) (ansible.Result, error)

// inSession finds the container and the tools that the step runs with, and returns the result of work.
func (o connectionOptions) inSession(
	ctx context.Context, t *task.Task, shellPath string, step borrow.Step, work sessionWork,
) (result ansible.Result, err error) {
	if o.StreamLifetime < 0 {
		return unreachable(fmt.Errorf("stream_lifetime must be a number of seconds, or 0 for no stream, not %d", o.StreamLifetime))
	}
	lifetime := options.Seconds(o.StreamLifetime)
	podErr := o.inContainer(ctx, t, func(ctx context.Context, c pod.Container, current *corev1.Pod) {
		s := host.Session{Container: c, Pod: current, Shell: shellPath, Streams: &streams, StreamLifetime: lifetime}
		s.Tools, err = o.toolsFor(ctx, s, step)
		if err != nil {
			result, err = unreachable(err)
			return
		}
		result, err = work(ctx, s)
	})
	if podErr != nil {
		return unreachable(podErr)
	}
	return result, err
}
