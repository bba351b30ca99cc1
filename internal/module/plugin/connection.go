package plugin

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/host"
	"kubeplay/internal/pod/transfer"
	"kubeplay/internal/task"
)

// connectionPut copies a file from the controller into the container.
func connectionPut(ctx context.Context, t *task.Task, a *connectionFile) (ansible.Result, error) {
	s, err := a.Options.open(ctx, t, a.Shell)
	if err != nil {
		return unreachable(err)
	}
	return nil, transfer.PutFile(ctx, s.container, string(a.Local), string(a.Remote))
}

// connectionFetch copies a file from the container to the controller.
func connectionFetch(ctx context.Context, t *task.Task, a *connectionFile) (ansible.Result, error) {
	s, err := a.Options.open(ctx, t, a.Shell)
	if err != nil {
		return unreachable(err)
	}
	return nil, transfer.GetFile(ctx, s.container, string(a.Remote), string(a.Local))
}

// workspaces caches, for each container, where Ansible can write its temporary files.
var workspaces host.Workspaces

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
	Stdin   []byte            `json:"stdin"`
	Become  *host.Become      `json:"become"`
}

// connectionExec runs one of Ansible's shell commands in the container, as the become user if there is one.
// An exit code other than 0 is not an error, unless explainFailure recognizes its cause.
func connectionExec(ctx context.Context, t *task.Task, a *connectionCommand) (ansible.Result, error) {
	s, err := a.Options.open(ctx, t, a.Shell)
	if err != nil {
		return unreachable(err)
	}
	c := s.container
	workspace, err := workspaces.Of(ctx, c, s.pod, a.Shell)
	if _, shellMissing := errors.AsType[*pod.NoCommandError](err); shellMissing {
		return unreachable(fmt.Errorf("There is no shell at %s in %s, and the connection needs one. "+
			"If it is elsewhere, set ansible_shell_executable. k8s_exec runs a command without a shell", a.Shell, c))
	}
	if err != nil {
		return unreachable(err)
	}

	run := host.Run
	if a.Become != nil {
		t.Mask.HideInMessages(string(a.Become.Password))
		run = a.Become.Run
	}
	output, err := run(ctx, c, a.Shell, workspace.Prepare(s.tools.Script(string(a.Command))), a.Stdin)
	if errors.As(err, &host.BecomeError{}) || errors.Is(err, pod.ErrTooMuchOutput) {
		return nil, err
	}
	if err != nil {
		return unreachable(err)
	}
	if err := a.explainFailure(c, workspace, output); err != nil {
		return nil, err
	}
	return ansible.Result{"rc": output.Code, "stdout": output.Stdout, "stderr": output.Stderr}, nil
}

// unreachable returns the result that makes Ansible treat the host as unreachable, and not the task as failed.
func unreachable(err error) (ansible.Result, error) {
	return ansible.Result{"unreachable": true}, err
}

// session is one call's access to its container.
type session struct {
	container pod.Container
	// pod is nil if the user has no permission to read it.
	pod   *corev1.Pod
	tools host.Tools
}

// open finds the container, and the tools that its commands run with.
func (o connectionOptions) open(ctx context.Context, t *task.Task, shellPath string) (session, error) {
	c, current, err := o.find(ctx, t)
	if err != nil {
		return session{}, err
	}
	tools, err := o.toolsFor(ctx, c, current, shellPath)
	return session{container: host.WithTools(c, tools), pod: current, tools: tools}, err
}
