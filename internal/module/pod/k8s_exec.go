package pod

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/file"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/pick"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sExecModule = task.NewModule("k8s_exec", ansible.Rules{
	MutuallyExclusive: [][]string{{"command", "argv"}, {"stdin", "stdin_file"}, podChoices},
	RequiredOneOf:     [][]string{{"command", "argv"}},
	Empty:             slices.Concat(options.ClusterRules, k8sExecEmptyRules),
}, runK8sExec)

var k8sExecEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"stdin_file"},
		Effect:  "runs the command with no input",
		Null:    true,
		When:    options.NoneOf("stdin"),
	},
	{
		Options: []string{"stdout_file"},
		Effect:  "puts the command's output in its result",
		Null:    true,
	},
}

type k8sExecOptions struct {
	options.Cluster
	podOptions

	AllPods    bool     `option:"all_pods"`
	Argv       []string `option:"argv"`
	Command    string   `option:"command"`
	Container  string   `option:"container"`
	Stdin      string   `option:"stdin"`
	StdinFile  string   `option:"stdin_file"`
	StdoutFile string   `option:"stdout_file"`
	Timeout    int64    `option:"timeout"`
}

// runK8sExec runs a command in one pod, or with all_pods in every pod of a workload or selector. Check mode skips it.
func runK8sExec(ctx context.Context, t *task.Task, o *k8sExecOptions) (ansible.Result, error) {
	if err := o.check(t); err != nil {
		return nil, err
	}
	switch {
	case o.AllPods && !o.searchesForPods():
		return nil, errors.New("all_pods needs workload or label_selectors")
	case o.AllPods && o.StdoutFile != "":
		return nil, errors.New("stdout_file cannot be combined with all_pods, since it holds one command's output: " +
			"loop over the pods, with a file for each")
	case o.Timeout < 0:
		return nil, errors.New("timeout must not be negative; 0 means no limit")
	}
	argv, err := o.commandArgv()
	if err != nil {
		return nil, err
	}
	if t.CheckMode {
		notice.Unknown(ctx, "A command runs in %s.", o.describePods(o.AllPods))
		return ansible.Result{"skipped": true, "msg": "The command would have run if not in check mode."}, nil
	}
	streams, err := o.openStreams(t)
	if err != nil {
		return nil, err
	}
	defer streams.close()
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	if !o.searchesForPods() {
		container, found, err := pod.Find(ctx, client, o.Namespace, o.Pod, o.Container, pod.FirstContainer)
		if err != nil {
			return nil, fmt.Errorf("Failed to execute on pod %s: %w", o.Pod, err)
		}
		return o.run(ctx, t, container, found, argv, streams, pod.MaxOutput)
	}
	usable := pick.Ready
	if o.AllPods {
		usable = func(found *corev1.Pod) bool { return !pod.ContainerNotRunning(ctx, found, o.Container) }
	}
	pods, err := o.pickPods(ctx, client, usable, o.AllPods)
	if err != nil {
		return nil, err
	}
	runIn := func(found *corev1.Pod, limit int) (ansible.Result, error) {
		container, err := pod.ContainerIn(ctx, client, found, o.Container, pod.DefaultContainer)
		if err != nil {
			return ansible.Result{}, fmt.Errorf("Failed to execute on pod %s: %w", found.Name, err)
		}
		return o.run(ctx, t, container, found, argv, streams, limit)
	}
	if o.AllPods {
		return onEachPod(t, pods, runIn)
	}
	return onPod(pods[0], runIn)
}

// run runs the command in one container, or in its debug container, and returns its output and exit code. The result is never nil.
// found is the container's pod, or nil if that could not be read. limit bounds each of stdout and stderr in the result.
func (o *k8sExecOptions) run(
	ctx context.Context, t *task.Task, container pod.Container, found *corev1.Pod, argv []string, streams execStreams, limit int,
) (ansible.Result, error) {
	result := ansible.Result{}
	if t.ArgIsEmpty("container") && found != nil && len(found.Spec.Containers) > 1 {
		ansible.WarnAboutEmpty(ctx, "container is empty", "runs the command in the pod's first container")
	}
	if t.ArgIsEmpty("debug_image") {
		ansible.WarnAboutEmpty(ctx, "debug_image is empty", "runs the command in the container itself")
	} else if o.DebugImage != "" {
		debugger, err := o.debugContainer(ctx, t, container, found)
		result["changed"] = debugger.Added
		if err != nil {
			return result, err
		}
		container = debugger.Container
	}
	if o.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, options.Seconds(o.Timeout),
			fmt.Errorf("the command did not end within its timeout of %d seconds, and may still be running in %s", o.Timeout, container))
		defer cancel()
	}
	stdout := &pod.Capture{Limit: limit}
	stderr := &pod.Capture{Limit: limit}
	usesFiles := o.StdinFile != "" || o.StdoutFile != ""
	command := pod.Redirected{Argv: argv, Stdin: streams.stdin, Stdout: stdout, Stderr: stderr, Verify: usesFiles}
	if streams.stdout != nil {
		command.Stdout = streams.stdout
	}
	code, err := container.ExecRedirected(ctx, command)
	result.WithOutput(ansible.WarnIfNotUTF8(ctx, "stdout", stdout.Take()), ansible.WarnIfNotUTF8(ctx, "stderr", stderr.Take()))
	if _, commandMissing := errors.AsType[*pod.NoCommandError](err); commandMissing {
		return result, o.suggestDebugImage(err)
	}
	if errors.Is(err, pod.ErrTooMuchOutput) && streams.stdout == nil {
		return result, notice.WithHint(err, "stdout_file takes standard output of any size.")
	}
	if err != nil {
		return result, err
	}
	result["changed"] = true
	result["rc"] = code
	result["return_code"] = code
	if code != 0 {
		// Newer versions of Ansible do not infer a failure from rc.
		result["failed"] = true
		result["msg"] = fmt.Sprintf("The command ended with exit code %d.", code)
		return result, nil
	}
	if streams.stdout != nil {
		if err := streams.stdout.Commit(); err != nil {
			return result, fmt.Errorf("the command succeeded, but its output was not kept: %w", err)
		}
		result["stdout_size"] = streams.stdout.Size()
	}
	return result, nil
}

// commandArgv returns argv, or else command split into words as a shell would split it.
func (o *k8sExecOptions) commandArgv() ([]string, error) {
	if o.Argv != nil {
		return o.Argv, nil
	}
	argv, err := shell.Split(o.Command)
	if err != nil {
		return nil, fmt.Errorf("command cannot be split into words: %w. argv takes them as a list, with no quoting", err)
	}
	return argv, nil
}

// vaultHeader is how a file that Ansible Vault has encrypted starts.
const vaultHeader = "$ANSIBLE_VAULT;"

// execStreams are where a command's input comes from, and where its output goes.
type execStreams struct {
	// stdin is nil for no input.
	stdin pod.Input
	// stdout is nil if the output goes into the result.
	stdout *file.Pending
}

// openStreams opens the task's files, so that a bad path fails before the command runs. The caller must call close.
func (o *k8sExecOptions) openStreams(t *task.Task) (streams execStreams, err error) {
	streams.stdin, err = o.openStdin(t)
	if err != nil {
		return execStreams{}, fmt.Errorf("stdin_file cannot be used: %w", err)
	}
	if o.StdoutFile != "" {
		streams.stdout, err = file.NewPending(o.StdoutFile)
		if err != nil {
			streams.close()
			return execStreams{}, fmt.Errorf("stdout_file cannot be used: %w", err)
		}
	}
	return streams, nil
}

// openStdin returns the command's input from stdin or stdin_file, or nil for none.
// It rejects a vaulted file that Ansible has not decrypted, since the command would get the ciphertext.
func (o *k8sExecOptions) openStdin(t *task.Task) (pod.Input, error) {
	if o.Stdin != "" {
		return strings.NewReader(o.Stdin), nil
	}
	if o.StdinFile == "" {
		return nil, nil
	}
	if text, vaulted := t.Decrypted(o.StdinFile); vaulted {
		return bytes.NewReader(text), nil
	}
	source, err := file.OpenSource(o.StdinFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist on the task's host", o.StdinFile)
	}
	if err != nil {
		return nil, err
	}
	start := make([]byte, len(vaultHeader))
	_, _ = source.ReadAt(start, 0) // A read error is reported later, when the file is sent.
	if string(start) == vaultHeader {
		source.Close()
		return nil, fmt.Errorf("%s is vaulted, and only a file that Ansible finds on the controller is decrypted; "+
			"pass its text in stdin, with the file lookup", o.StdinFile)
	}
	return source, nil
}

// close closes the files. It discards an output file that has not been committed.
func (s execStreams) close() {
	if source, isFile := s.stdin.(*file.Source); isFile {
		source.Close()
	}
	if s.stdout != nil {
		s.stdout.Close()
	}
}
