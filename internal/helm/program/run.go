package program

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

// Output is what Helm said, and how it ended.
type Output = child.Output

// Failure words an error as Helm would have, and as playbooks expect it.
func Failure(err error) (Output, error) {
	return Output{Stderr: "Error: " + err.Error() + "\n", Code: 1}, fmt.Errorf("Failure when executing Helm command. Exited 1.\nstdout: \nstderr: Error: %w\n", err)
}

// FailureWithMessage is for the modules that fail with a fixed sentence. Helm's own words become the hint.
func FailureWithMessage(output Output, sentence string) error {
	return notice.WithHint(errors.New(sentence), "%s", strings.TrimSpace(output.Stderr))
}

// Run fails if Helm does. Pairs in renamed give the user's name for a path that only Helm should see.
func (c *Command) Run(ctx context.Context, renamed ...string) (Output, error) {
	for _, operand := range c.operands {
		if err := redact.Check(operand); err != nil {
			return Failure(err)
		}
	}
	output, err := run(ctx, slices.Concat(c.arguments, []string{"--"}, c.operands))
	if err != nil {
		return Failure(err)
	}
	output.Stderr = strings.NewReplacer(renamed...).Replace(output.Stderr)
	if output.Code != 0 {
		err = fmt.Errorf("Failure when executing Helm command. Exited %d.\nstdout: %s\nstderr: %s", output.Code, output.Stdout, output.Stderr)
	}
	return output, err
}

// run returns an error only if Helm did not end by itself. Its arguments neither show in the list of processes nor reach the disk.
func run(ctx context.Context, words []string) (Output, error) {
	path, err := Path()
	if err != nil {
		return Output{}, err
	}
	arguments, _ := json.Marshal(words) // Any string can be written.
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not end within %s", timeout))
	defer cancel()
	reader, writer, err := os.Pipe()
	if err != nil {
		return Output{}, err
	}
	defer reader.Close()
	go func() {
		_, _ = writer.Write(arguments) // It fails only if Helm ended first, and Helm says why.
		_ = writer.Close()
	}()
	output, err := child.Command{Path: path, Arguments: []string{pipedArguments}, Files: []*os.File{reader}}.Run(ctx)
	if err != nil {
		return Output{}, fmt.Errorf("Helm was stopped: %w", err)
	}
	return output, nil
}
