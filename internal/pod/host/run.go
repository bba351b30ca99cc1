package host

import (
	"bytes"
	"context"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod"
)

// Output is a command's exit code and output.
type Output struct {
	Code           int
	Stdout, Stderr []byte
}

// drainScript reads the input that a script left unread. containerd may never report the end of a command that leaves
// more than a pipe holds, as a module does when the image has no Python.
const drainScript = "cat >/dev/null 2>&1 || while read -r line; do :; done"

// Run runs script in the container with the shell at shellPath. The input may be empty.
func Run(ctx context.Context, c pod.Container, shellPath, script string, input []byte) (Output, error) {
	var stdout, stderr pod.Capture
	command := pod.Command{Stdout: &stdout, Stderr: &stderr}
	if len(input) > 0 {
		command.Stdin = bytes.NewReader(input)
		script = onExit(drainScript) + script
	}
	command.Argv = []string{shellPath, "-c", script}
	code, err := c.Exec(ctx, command)
	return Output{Code: code, Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}, err
}

// onExit returns a prefix for a shell script that runs script when the shell exits.
func onExit(script string) string { return "trap " + shell.Quote(script) + " EXIT; " }
