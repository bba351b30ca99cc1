// Package child runs other commands so that they can't prompt, outlive their task, or fill its memory.
package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"kubeplay/internal/base/file"
)

// Detached returns a command in a session of its own, which has no terminal to prompt on and is killed whole when ctx ends.
// Run it with RunGuarded, unless it is meant to outlive this process.
func Detached(ctx context.Context, path string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, path, arguments...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = 5 * time.Second
	return command
}

// Command is one run of an executable, whose output is captured.
type Command struct {
	Path      string
	Arguments []string
	// Variables are added to ours, as NAME=VALUE.
	Variables []string
	Stdin     io.Reader
	// Files are inherited from descriptor 3 on.
	Files []*os.File
}

// Output is what a command printed, and how it ended.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the command to its end, and captures its output. An exit status other than 0 is no error.
// It returns an error only if the command did not start, or did not end by itself.
func (c Command) Run(ctx context.Context) (Output, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &limitedBuffer{stop: stop}
	stderr := &limitedBuffer{stop: stop}
	command := Detached(ctx, c.Path, c.Arguments...)
	command.Stdin = c.Stdin
	command.Stdout = stdout
	command.Stderr = stderr
	command.ExtraFiles = c.Files
	// With no terminal and no prompts, git and ssh fail where they would ask for a password.
	command.Env = append(append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=never"), c.Variables...)

	err := RunGuarded(command)
	if ctx.Err() != nil {
		return Output{}, context.Cause(ctx)
	}
	// ErrWaitDelay means that the command left a daemon behind, which keeps the output open.
	exit, failed := errors.AsType[*exec.ExitError](err)
	if (failed && exit.Exited()) || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return Output{Stdout: stdout.text.String(), Stderr: stderr.text.String(), Code: command.ProcessState.ExitCode()}, err
}

// limitedBuffer collects output, and calls stop when that passes file.MaxSize.
type limitedBuffer struct {
	text strings.Builder
	stop context.CancelCauseFunc
}

func (l *limitedBuffer) Write(data []byte) (int, error) {
	if l.text.Len()+len(data) > file.MaxSize {
		l.stop(fmt.Errorf("it wrote more than %d MiB", file.MaxSize>>20))
		return len(data), nil
	}
	return l.text.Write(data)
}
