package module

import (
	"context"
	"errors"
	"fmt"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod"
)

type k8sExecOptions struct {
	clusterOptions

	Argv      []string `option:"argv"`
	Command   string   `option:"command"`
	Container string   `option:"container"`
	Namespace string   `option:"namespace"`
	Pod       string   `option:"pod"`
	Stdin     string   `option:"stdin"`
	Timeout   int64    `option:"timeout"`
}

func init() {
	register("k8s_exec", ansible.Rules{
		MutuallyExclusive: [][]string{{"command", "argv"}},
		RequiredOneOf:     [][]string{{"command", "argv"}},
	}, runK8sExec)
}

func runK8sExec(ctx context.Context, t *task, o *k8sExecOptions) (ansible.Result, error) {
	command, err := o.command()
	if err != nil {
		return nil, err
	}
	if t.CheckMode {
		return ansible.Result{"skipped": true, "msg": "The command would have run if not in check mode."}, nil
	}
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	container, found, err := pod.Find(ctx, client, o.Namespace, o.Pod, o.Container, pod.First)
	if err != nil {
		return nil, fmt.Errorf("Failed to execute on pod %s: %w", o.Pod, err)
	}
	if t.cameEmpty("container") && found != nil && len(found.Spec.Containers) > 1 {
		if err := ansible.Tolerate(ctx, o.Strict, "container is empty", "runs the command in the pod's first container"); err != nil {
			return nil, err
		}
	}
	if o.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, seconds(o.Timeout),
			fmt.Errorf("the command did not end within its timeout of %d seconds, and may still be running in %s", o.Timeout, container))
		defer cancel()
	}
	var stdout, stderr pod.Capture
	command.Stdout, command.Stderr = &stdout, &stderr
	code, err := container.ExecWithInput(ctx, command, o.Stdin)
	result := ansible.Result{}.WithOutput(ansible.Text(ctx, "stdout", stdout.Bytes()), ansible.Text(ctx, "stderr", stderr.Bytes()))
	if err != nil {
		return result, err
	}
	result["changed"], result["rc"], result["return_code"] = true, code, code
	if code != 0 {
		// Newer versions of Ansible infer no failure from rc.
		result["failed"], result["msg"] = true, fmt.Sprintf("The command ended with exit code %d.", code)
	}
	return result, nil
}

func (o *k8sExecOptions) command() (command pod.Command, err error) {
	if o.Timeout < 0 {
		return command, errors.New("timeout must not be negative; 0 means no limit")
	}
	if command.Argv = o.Argv; o.Argv == nil {
		if command.Argv, err = shell.Split(o.Command); err != nil {
			return command, fmt.Errorf("command cannot be split into words: %w. argv takes them as a list, with no quoting", err)
		}
	}
	return command, nil
}
