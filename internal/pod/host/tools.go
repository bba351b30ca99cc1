package host

import (
	"context"

	"kubeplay/internal/pod"
)

// Tools says how a container runs a shell and Python: with its image's own, or with those of another container.
type Tools interface {
	// Argv returns the command line that runs argv in the container. argv has the form SHELL -c SCRIPT, and maybe arguments.
	Argv(argv []string) []string
	// Script returns the shell script that runs one of Ansible's commands in the container.
	Script(command string) string
}

// OwnTools is the Tools of a container that uses only what its image has.
type OwnTools struct{}

// Argv returns its argument.
func (OwnTools) Argv(argv []string) []string { return argv }

// Script returns its argument.
func (OwnTools) Script(command string) string { return command }

// WithTools returns the container with each of its commands rewritten by the tools.
func WithTools(c pod.Container, tools Tools) pod.Container {
	rewritten := c
	rewritten.Runner = toolsRunner{container: c, tools: tools}
	return rewritten
}

// toolsRunner is the pod.Runner of WithTools.
type toolsRunner struct {
	container pod.Container
	tools     Tools
}

// Exec implements pod.Runner.
func (r toolsRunner) Exec(ctx context.Context, command pod.Command) (int, error) {
	command.Argv = r.tools.Argv(command.Argv)
	return r.container.Exec(ctx, command)
}
