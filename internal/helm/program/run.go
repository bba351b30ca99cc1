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

// Command is one run of Helm. Neither its arguments nor its inputs show in the list of processes or reach the disk.
type Command struct {
	Arguments []string
	// Timeout is ten minutes if it is zero.
	Timeout time.Duration

	inputs [][]byte
}

// Output is what Helm said, and how it ended.
type Output = child.Output

// input returns a path at which Helm can read content, once.
func (c *Command) input(content []byte) string {
	c.inputs = append(c.inputs, content)
	return fmt.Sprintf("/dev/fd/%d", firstPipe+len(c.inputs))
}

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
	helm := child.Program{Path: path, Arguments: []string{pipedArguments}}
	for _, content := range append([][]byte{arguments}, c.inputs...) {
		reader, writer, err := os.Pipe()
		if err != nil {
			return Output{}, err
		}
		defer reader.Close()
		defer writer.Close()
		helm.Files = append(helm.Files, reader)
		go func() {
			_, _ = writer.Write(content) // It fails only if Helm ended first, and Helm says why.
			_ = writer.Close()
		}()
	}
	output, err := helm.Run(ctx)
	if err != nil {
		return Output{}, fmt.Errorf("Helm was stopped: %w", err)
	}
	return output, nil
}
