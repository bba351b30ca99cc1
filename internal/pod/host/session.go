package host

import (
	"context"
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/stream"
)

// Session is one call's access to a container.
type Session struct {
	// Container is the container itself, with no Runner.
	Container pod.Container
	// Pod is its pod as read a moment ago, or nil if the user has no permission to read that.
	Pod *corev1.Pod
	// Shell is the path of the shell that Ansible expects.
	Shell string
	Tools Tools
	// Streams holds the open streams. StreamLifetime is as in stream.Target.
	Streams        *stream.Pool
	StreamLifetime time.Duration
}

// Direct returns the container for a command that needs an exec of its own, such as one with a large or an interactive input.
func (s Session) Direct() pod.Container { return WithTools(s.Container, s.Tools) }

// Streamed returns the container for any other command, which then runs over a stream that stays open.
func (s Session) Streamed() pod.Container {
	c := s.Container
	c.Runner = s.shell()
	return WithTools(c, s.Tools)
}

// shell returns the container's shell as the runner of commands over a stream.
func (s Session) shell() stream.Shell { return stream.Shell{Target: s.target(), Argv: s.shellArgv} }

// target returns the container as the target of streams.
func (s Session) target() stream.Target {
	target := stream.Target{Pool: s.Streams, Container: s.Container, Lifetime: s.StreamLifetime}
	if s.Pod != nil {
		target.Instance = string(s.Pod.UID) + " " + pod.StatusOf(s.Pod, s.Container.Name).ContainerID
		target.Directory = pod.SpecOf(s.Pod, s.Container.Name).WorkingDir
	}
	return target
}

// InstanceKey returns a key for what is cached about this run of the container and its shell.
// If the pod could not be read, the key does not tell one run or one pod from another.
func (s Session) InstanceKey() string {
	return fmt.Sprintf("%q", []string{s.Container.Client.Host(), s.target().Instance, s.Container.Name, s.Shell})
}

// shellArgv returns the command line that runs a script in the container.
func (s Session) shellArgv(script string) []string {
	return s.Tools.Argv([]string{s.Shell, "-c", script})
}

// Run runs one of Ansible's commands, as the become user if there is one. The input may be empty.
func (s Session) Run(ctx context.Context, workspace Workspace, command string, input []byte, become *Become) (Output, error) {
	script := workspace.Prepare(s.Tools.Script(command))
	if become != nil && become.mayPrompt(workspace) {
		return become.Run(ctx, s.Direct(), s.Shell, script, input)
	}
	if become != nil {
		return become.runUnprompted(ctx, s.Streamed(), s.Shell, script, input)
	}
	if interpreter := s.interpreterOf(command); interpreter != "" {
		output, ran, err := s.runModule(ctx, workspace, interpreter, input)
		if ran {
			return output, err
		}
	}
	return Run(ctx, s.Streamed(), s.Shell, script, input)
}

// pythonCommand matches the command with which Ansible pipes a module to Python, if the task has no `environment`.
var pythonCommand = regexp.MustCompile(`^([\w./-]*python[\d.]*)(?: && sleep 0)?$`)

// interpreterOf returns the Python that a command runs, or "" if the command does anything else.
func (s Session) interpreterOf(command string) string {
	words, _ := shell.Split(command)
	if len(words) != 3 || words[0] != s.Shell || words[1] != "-c" {
		return ""
	}
	if found := pythonCommand.FindStringSubmatch(words[2]); found != nil {
		return found[1]
	}
	return ""
}

// runModule runs a module in the container's resident Python. If ran is false, the module has not been started.
func (s Session) runModule(ctx context.Context, workspace Workspace, interpreter string, payload []byte) (_ Output, ran bool, err error) {
	python := stream.Python{Shell: s.shell(), Argv: func(arguments string) []string {
		command := s.Shell + " -c " + shell.Quote(interpreter+" "+arguments)
		return s.shellArgv(workspace.Prepare(s.Tools.Script(command)))
	}}
	var stdout, stderr pod.Capture
	code, ran, err := python.RunModule(ctx, payload, &stdout, &stderr)
	return Output{Code: code, Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}, ran, err
}
