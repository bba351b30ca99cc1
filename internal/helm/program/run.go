package program

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"kubeplay/internal/child"
)

const defaultTimeout = 10 * time.Minute

// Command is one run of Helm. Its arguments neither show in the list of processes nor reach the disk.
type Command struct {
	Arguments []string
	// Timeout is ten minutes if it is zero.
	Timeout time.Duration
}

// Output is what Helm said, and how it ended.
type Output = child.Output

// Run returns an error only if Helm did not end by itself.
func (c *Command) Run(ctx context.Context) (Output, error) {
	path, err := Path()
	if err != nil {
		return Output{}, err
	}
	arguments, err := json.Marshal(c.Arguments)
	if err != nil {
		return Output{}, err
	}
	timeout := cmp.Or(c.Timeout, defaultTimeout)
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
	output, err := child.Program{Path: path, Arguments: []string{pipedArguments}, Files: []*os.File{reader}}.Run(ctx)
	if err != nil {
		return Output{}, fmt.Errorf("Helm was stopped: %w", err)
	}
	return output, nil
}
