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

var workspaces host.Workspaces

type connectionFile struct {
	Options connectionOptions `json:"options"`
	Local   []byte            `json:"local"`
	Remote  []byte            `json:"remote"`
}

type connectionCommand struct {
	Options connectionOptions `json:"options"`
	Shell   string            `json:"shell"`
	Command []byte            `json:"command"`
	Stdin   []byte            `json:"stdin"`
	Become  *host.Become      `json:"become"`
}

func connectionExec(ctx context.Context, t *task.Task, a *connectionCommand) (ansible.Result, error) {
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
		t.Mask.HideInMessages(string(a.Become.Password))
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

// connectionOptions are those of the doc fragment kubeplay.core.connection, without the plugin's name before them.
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

// find reaches the container as kubectl would. The pod is nil if the role may not read it.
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

func (o connectionOptions) clusterAccess(ctx context.Context, mask *redact.Mask) (access cluster.Options, namespace string, err error) {
	access = cluster.Options{
		Host: o.Host, APIKey: o.Token, Username: o.Username, Password: o.Password, Context: o.Context,
		CACert: o.CACert, ClientCert: o.ClientCert, ClientKey: o.ClientKey, LikeKubectl: true,
	}
	if validate, ok := ansible.ParseBool(o.ValidateCerts); ok {
		access.ValidateCerts = &validate
	} else if strings.TrimSpace(o.ValidateCerts) != "" {
		return access, "", fmt.Errorf("validate_certs must be true or false, not %q", o.ValidateCerts)
	}
	// Secrets are hidden in messages only: a command's output is encoded, and must arrive whole.
	if err := options.SetKubeconfig(&access, o.Kubeconfig.Any, &redact.Mask{}); err != nil {
		return access, "", err
	}
	mask.HideInMessages(redact.KubeconfigSecrets(access.KubeconfigInline["users"], "")...)

	words, err := shell.Split(o.ExtraArgs)
	if err != nil {
		return access, "", errors.New("extra_args cannot be split into words: close each quote")
	}
	namespace = o.Namespace
	if err := host.ApplyKubectlFlags(ctx, words, &access, &namespace); err != nil {
		return access, "", fmt.Errorf("extra_args cannot be used: %w", err)
	}
	mask.HideInMessages(o.Token, o.Password, access.APIKey, access.Password)
	return access, namespace, nil
}
