package host

import (
	"bytes"
	"context"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod"
)

// Output is what a command left.
type Output struct {
	Code           int
	Stdout, Stderr []byte
}

// drain reads what a script left of its input. containerd may never report the end of a command that leaves
// more than a pipe holds, as one does whose Python is missing.
const drain = "cat >/dev/null 2>&1 || while read -r line; do :; done"

// Run runs script with input, which may be empty.
func Run(ctx context.Context, c pod.Container, shellPath, script string, input []byte) (Output, error) {
	var stdout, stderr pod.Capture
	command := pod.Command{Stdout: &stdout, Stderr: &stderr}
	if len(input) > 0 {
		command.Stdin = bytes.NewReader(input)
		script = onExit(drain) + script
	}
	command.Argv = []string{shellPath, "-c", script}
	code, err := c.Exec(ctx, command)
	return Output{Code: code, Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}, err
}

func onExit(script string) string { return "trap " + shell.Quote(script) + " EXIT; " }
