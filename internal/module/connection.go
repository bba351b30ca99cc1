package module

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"

	"kubeplay/internal/ansible"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/host"
	"kubeplay/internal/pod/transfer"
)

func init() {
	registerCall("connection.exec", connectionExec)
	registerCall("connection.put", func(ctx context.Context, t *task, a *connectionFile) (ansible.Result, error) {
		return a.copy(ctx, t, func(c pod.Container) error { return transfer.PutFile(ctx, c, string(a.Local), string(a.Remote)) })
	})
	registerCall("connection.fetch", func(ctx context.Context, t *task, a *connectionFile) (ansible.Result, error) {
		return a.copy(ctx, t, func(c pod.Container) error { return transfer.GetFile(ctx, c, string(a.Remote), string(a.Local)) })
	})
}

var workspaces host.Workspaces

type connectionFile struct {
	Options connectionOptions `json:"options"`
	Local   []byte            `json:"local"`
	Remote  []byte            `json:"remote"`
}

func (a *connectionFile) copy(ctx context.Context, t *task, move func(pod.Container) error) (ansible.Result, error) {
	c, _, err := a.Options.find(ctx, t)
	if err != nil {
		return unreachable(err)
	}
	return nil, move(c)
}

type connectionCommand struct {
	Options connectionOptions `json:"options"`
	Shell   string            `json:"shell"`
	Command []byte            `json:"command"`
	Stdin   []byte            `json:"stdin"`
	Become  *host.Become      `json:"become"`
}

func connectionExec(ctx context.Context, t *task, a *connectionCommand) (ansible.Result, error) {
	c, current, err := a.Options.find(ctx, t)
	if err != nil {
		return unreachable(err)
	}
	workspace, err := workspaces.Of(ctx, c, current, a.Shell)
	if missing := (*pod.NoCommandError)(nil); errors.As(err, &missing) {
		return unreachable(fmt.Errorf("There is no shell at %s in %s, and the connection needs one. "+
			"If it is elsewhere, set ansible_shell_executable. k8s_exec runs a program without a shell", a.Shell, c))
	} else if err != nil {
		return unreachable(err)
	}

	run := host.Run
	if a.Become != nil {
		t.mask.HideInMessages(string(a.Become.Password))
		run = a.Become.Run
	}
	output, err := run(ctx, c, a.Shell, workspace.Prepare(string(a.Command)), a.Stdin)
	if errors.As(err, &host.BecomeError{}) || errors.Is(err, pod.ErrTooMuchOutput) {
		return nil, err
	} else if err != nil {
		return unreachable(err)
	}
	if err := a.explainFailure(c, workspace, output); err != nil {
		return nil, err
	}
	return ansible.Result{"rc": output.Code, "stdout": output.Stdout, "stderr": output.Stderr}, nil
}

func unreachable(err error) (ansible.Result, error) { return ansible.Result{"unreachable": true}, err }

var (
	makesTempFolder = regexp.MustCompile(`\( umask 77 && mkdir -p .*ansible-tmp-`)
	pythonNotFound  = regexp.MustCompile(`(\S*python[\d.]*): (?:not found|No such file|command not found)`)
)

// explainFailure names what stopped one of Ansible's own steps, whose failure Ansible would report without its cause.
func (a *connectionCommand) explainFailure(c pod.Container, workspace host.Workspace, output host.Output) error {
	if output.Code == 0 {
		return nil
	}
	isModule := bytes.Contains(a.Command, []byte("/AnsiballZ_")) || bytes.Contains(a.Stdin, []byte("_ANSIBALLZ_WRAPPER"))
	isTempFolder := makesTempFolder.Match(a.Command)
	const withoutPython = "Without Python, `raw` works, and so do k8s_exec and k8s_cp from the controller"
	switch python := pythonNotFound.FindSubmatch(output.Stderr); {
	case isModule && output.Code == 127 && python != nil:
		return fmt.Errorf("Python is missing from %s: there is no %s, and modules need it. If it is elsewhere, "+
			"set ansible_python_interpreter. %s. `script` works if the image has mkdir, chmod and rm", c, python[1], withoutPython)
	case workspace.ReadOnly && (isTempFolder || isModule && bytes.Contains(output.Stderr, []byte("No usable temporary directory"))):
		return fmt.Errorf("Nothing is writable in %s, and modules need a temporary folder. Mount an emptyDir volume, or use `raw`", c)
	case isTempFolder && output.Code == 127 && workspace.NoPython:
		return fmt.Errorf("Python is missing from %s, and so are the tools that Ansible copies files with (%s). %s",
			c, bytes.TrimSpace(output.Stderr), withoutPython)
	case isTempFolder:
		return fmt.Errorf("Ansible's temporary folder cannot be made in %s: %s. Leave remote_tmp unset, or name a writable folder",
			c, bytes.TrimSpace(output.Stderr))
	}
	return nil
}
