package plugin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/shell"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/host"
	"kubeplay/internal/pod/transfer"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

// connectionPut copies a file from the controller into the container.
func connectionPut(ctx context.Context, t *task.Task, a *connectionFile) (ansible.Result, error) {
	c, _, err := a.Options.find(ctx, t)
	if err != nil {
		return unreachable(err)
	}
	return nil, transfer.PutFile(ctx, c, string(a.Local), string(a.Remote))
}

// connectionFetch copies a file from the container to the controller.
func connectionFetch(ctx context.Context, t *task.Task, a *connectionFile) (ansible.Result, error) {
	c, _, err := a.Options.find(ctx, t)
	if err != nil {
		return unreachable(err)
	}
	return nil, transfer.GetFile(ctx, c, string(a.Remote), string(a.Local))
}

// workspaces caches, for each container, where Ansible can write its temporary files.
var workspaces host.Workspaces

// connectionFile holds the arguments of connection.put and connection.fetch. The paths are bytes, since they need not be UTF-8.
type connectionFile struct {
	Options connectionOptions `json:"options"`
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
	c, current, err := a.Options.find(ctx, t)
	if err != nil {
		return unreachable(err)
	}
	workspace, err := workspaces.Of(ctx, c, current, a.Shell)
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
	output, err := run(ctx, c, a.Shell, workspace.Prepare(string(a.Command)), a.Stdin)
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

var (
	// tempDirCommand matches the command with which Ansible creates a task's temporary directory.
	tempDirCommand = regexp.MustCompile(`\( umask 77 && mkdir -p .*ansible-tmp-`)
	// pythonNotFound matches a shell's error for a missing Python, and captures the interpreter's path.
	pythonNotFound = regexp.MustCompile(`(\S*python[\d.]*): (?:not found|No such file|command not found)`)
)

// explainFailure returns an error that names the cause if one of Ansible's own steps failed for lack of Python or of a writable directory.
// Ansible would report such a failure without its cause. For any other command or failure, it returns nil.
func (a *connectionCommand) explainFailure(c pod.Container, workspace host.Workspace, output host.Output) error {
	if output.Code == 0 {
		return nil
	}
	isModule := bytes.Contains(a.Command, []byte("/AnsiballZ_")) || bytes.Contains(a.Stdin, []byte("_ANSIBALLZ_WRAPPER"))
	makesTempDir := tempDirCommand.Match(a.Command)
	const withoutPython = "Without Python, `raw` works, and so do k8s_exec and k8s_cp from the controller"
	python := pythonNotFound.FindSubmatch(output.Stderr)
	moduleLacksTempDir := isModule && bytes.Contains(output.Stderr, []byte("No usable temporary directory"))
	switch {
	case isModule && output.Code == 127 && python != nil:
		return fmt.Errorf("Python is missing from %s: there is no %s, and modules need it. If it is elsewhere, "+
			"set ansible_python_interpreter. %s. `script` works if the image has mkdir, chmod and rm", c, python[1], withoutPython)
	case workspace.ReadOnly && (makesTempDir || moduleLacksTempDir):
		return fmt.Errorf("Nothing is writable in %s, and modules need a temporary directory. Mount an emptyDir volume, or use `raw`", c)
	case makesTempDir && output.Code == 127 && workspace.NoPython:
		return fmt.Errorf("Python is missing from %s, and so are the tools that Ansible copies files with (%s). %s",
			c, bytes.TrimSpace(output.Stderr), withoutPython)
	case makesTempDir:
		return fmt.Errorf("Ansible's temporary directory cannot be made in %s: %s. Leave remote_tmp unset, or name a writable directory",
			c, bytes.TrimSpace(output.Stderr))
	}
	return nil
}

// connectionOptions holds the options of the doc fragment kubeplay.core.connection, without the plugin's name as their prefix.
type connectionOptions struct {
	Pod           string        `json:"pod"`
	Container     string        `json:"container"`
	Namespace     string        `json:"namespace"`
	ExtraArgs     string        `json:"extra_args"`
	Kubeconfig    ansible.Value `json:"kubeconfig"`
	Context       string        `json:"context"`
	Host          string        `json:"host"`
	Token         string        `json:"token"`
	Username      string        `json:"username"`
	Password      string        `json:"password"`
	ClientCert    string        `json:"client_cert"`
	ClientKey     string        `json:"client_key"`
	CACert        string        `json:"ca_cert"`
	ValidateCerts string        `json:"validate_certs"`
}

// find connects and chooses the container as kubectl exec would. The pod is nil if the user has no permission to read it.
func (o connectionOptions) find(ctx context.Context, t *task.Task) (pod.Container, *corev1.Pod, error) {
	access, namespace, err := o.clusterAccess(ctx, &t.Mask)
	if err != nil {
		return pod.Container{}, nil, err
	}
	client, err := t.Connect(ctx, access)
	if err != nil {
		return pod.Container{}, nil, err
	}
	// kubectl exec also takes a pod as pod/NAME.
	name := strings.TrimPrefix(strings.TrimPrefix(o.Pod, "pod/"), "pods/")
	return pod.Find(ctx, client, cmp.Or(namespace, client.Namespace(), "default"), name, o.Container, pod.DefaultContainer)
}

// clusterAccess returns the cluster options and the namespace, with the kubectl flags in extra_args applied on top.
// It adds the credentials to mask, to be hidden in messages.
func (o connectionOptions) clusterAccess(ctx context.Context, mask *redact.Mask) (cluster.Options, string, error) {
	access := cluster.Options{
		Host:        o.Host,
		APIKey:      o.Token,
		Username:    o.Username,
		Password:    o.Password,
		Context:     o.Context,
		CACert:      o.CACert,
		ClientCert:  o.ClientCert,
		ClientKey:   o.ClientKey,
		LikeKubectl: true,
	}
	if validate, ok := ansible.ParseBool(o.ValidateCerts); ok {
		access.ValidateCerts = &validate
	} else if strings.TrimSpace(o.ValidateCerts) != "" {
		return access, "", fmt.Errorf("validate_certs must be true or false, not %q", o.ValidateCerts)
	}
	// The kubeconfig's secrets are hidden in messages only, because the result holds a command's encoded output, which must arrive whole.
	if err := options.SetKubeconfig(&access, o.Kubeconfig.Any, &redact.Mask{}); err != nil {
		return access, "", err
	}
	mask.HideInMessages(redact.KubeconfigSecrets(access.KubeconfigInline["users"], "")...)

	words, err := shell.Split(o.ExtraArgs)
	if err != nil {
		return access, "", errors.New("extra_args cannot be split into words: close each quote")
	}
	namespace := o.Namespace
	if err := host.ApplyKubectlFlags(ctx, words, &access, &namespace); err != nil {
		return access, "", fmt.Errorf("extra_args cannot be used: %w", err)
	}
	mask.HideInMessages(o.Token, o.Password, access.APIKey, access.Password)
	return access, namespace, nil
}
