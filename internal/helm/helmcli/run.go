package helmcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"kubeplay/internal/base/child"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/redact"
)

const timeout = 10 * time.Minute

// Output is Helm's stdout, stderr and exit code.
type Output = child.Output

// Failure returns the output and the error that a task would have if the helm command had failed with err.
// Playbooks match this wording.
func Failure(err error) (Output, error) {
	output := Output{Stderr: "Error: " + err.Error() + "\n", Code: 1}
	return output, fmt.Errorf("Failure when executing Helm command. Exited 1.\nstdout: \nstderr: Error: %w\n", err)
}

// FailureWithMessage returns an error that is a fixed sentence, with Helm's stderr as its hint.
func FailureWithMessage(output Output, sentence string) error {
	return notice.WithHint(errors.New(sentence), "%s", strings.TrimSpace(output.Stderr))
}

// Run runs the command, and returns an error if Helm fails. renamed holds pairs of an internal path and the path that the
// user knows, which replaces it in stderr.
func (c *Command) Run(ctx context.Context, renamed ...string) (Output, error) {
	for _, operand := range c.operands {
		if err := redact.CheckURL(operand); err != nil {
			return Failure(err)
		}
	}
	output, err := run(ctx, slices.Concat(c.arguments, []string{"--"}, c.operands))
	if err != nil {
		return Failure(err)
	}
	output.Stderr = strings.NewReplacer(renamed...).Replace(output.Stderr)
	if output.Code != 0 {
		err = fmt.Errorf("Failure when executing Helm command. Exited %d.\nstdout: %s\nstderr: %s",
			output.Code, output.Stdout, output.Stderr)
	}
	return output, err
}

// run starts Helm as a child process, and returns an error only if it did not exit by itself.
// The arguments go through a pipe, so that credentials show neither in the process list nor on disk.
func run(ctx context.Context, words []string) (Output, error) {
	path, err := Path()
	if err != nil {
		return Output{}, err
	}
	arguments, _ := json.Marshal(words) // Strings always marshal.
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not end within %s", timeout))
	defer cancel()
	reader, writer, err := os.Pipe()
	if err != nil {
		return Output{}, err
	}
	defer reader.Close()
	go func() {
		_, _ = writer.Write(arguments) // This fails only if Helm has exited, and its stderr then says why.
		_ = writer.Close()
	}()
	output, err := child.Command{Path: path, Arguments: []string{pipedArguments}, Files: []*os.File{reader}}.Run(ctx)
	if err != nil {
		return Output{}, fmt.Errorf("Helm was stopped: %w", err)
	}
	return output, nil
}
