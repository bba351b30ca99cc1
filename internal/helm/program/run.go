package program

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	defaultTimeout = 10 * time.Minute
	maxOutput      = 64 << 20
)

// Command is one run of Helm. Neither its arguments nor its inputs show in the list of processes or reach the disk.
type Command struct {
	Arguments []string
	// Timeout is ten minutes if it is zero.
	Timeout time.Duration

	inputs [][]byte
}

// Output is what Helm said, and how it ended.
type Output struct {
	Stdout, Stderr string
	Code           int
}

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
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	child := exec.CommandContext(ctx, path, pipedArguments)
	for _, content := range append([][]byte{arguments}, c.inputs...) {
		reader, writer, err := os.Pipe()
		if err != nil {
			return Output{}, err
		}
		defer reader.Close()
		defer writer.Close()
		child.ExtraFiles = append(child.ExtraFiles, reader)
		go func() {
			_, _ = writer.Write(content) // It fails only if Helm ended first, and Helm says why.
			_ = writer.Close()
		}()
	}
	stdout, stderr := &limitedOutput{stop: stop}, &limitedOutput{stop: stop}
	child.Stdout, child.Stderr = stdout, stderr
	// With no terminal and no prompts, git and ssh fail where they would ask for a password.
	child.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=never")
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	child.Cancel = func() error { return syscall.Kill(-child.Process.Pid, syscall.SIGKILL) }
	child.WaitDelay = 5 * time.Second

	err = child.Run()
	if ctx.Err() != nil {
		return Output{}, fmt.Errorf("Helm was stopped: %w", context.Cause(ctx))
	}
	// A plugin's hook may leave a daemon behind that keeps the output open.
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return Output{Stdout: stdout.text.String(), Stderr: stderr.text.String(), Code: child.ProcessState.ExitCode()}, err
}

type limitedOutput struct {
	text strings.Builder
	stop context.CancelCauseFunc
}

func (l *limitedOutput) Write(data []byte) (int, error) {
	if l.text.Len()+len(data) > maxOutput {
		l.stop(fmt.Errorf("it wrote more than %d MiB", maxOutput>>20))
		return len(data), nil
	}
	return l.text.Write(data)
}
