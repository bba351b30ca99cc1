package pod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	utilexec "k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"
)

// Command is a program to run, with no shell. Output with no writer is discarded.
type Command struct {
	Argv           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Unrepeatable says that nobody can run the command again if it is unknown whether it started.
	Unrepeatable bool
}

// NoCommandError says that the container's image lacks a program.
type NoCommandError struct {
	Program   string
	Container Container
}

func (e *NoCommandError) Error() string {
	return fmt.Sprintf("the command %q was not found in %s", e.Program, e.Container)
}

// ErrLost marks the loss of a stream after its command may have started.
var ErrLost = errors.New("the connection was lost before the command's exit status came, so it may have run in whole or in part")

var (
	errNoStatus = errors.New("the stream ended with no exit status")
	// What runc and crun say when there is no such program.
	noProgram = regexp.MustCompile("executable file.* not found|(stat|exec:?) \"?\\S+: no such file or directory")
)

// Exec runs the command once. It returns no error only if the server reported the command's exit code,
// and all of its input was read and all of its output written.
func (c Container) Exec(ctx context.Context, command Command) (exitCode int, err error) {
	address, err := c.execURL(command)
	if err != nil {
		return 0, err
	}
	// A stream that fails on our side breaks the connection, so that half an input is not taken for the whole.
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	stdout, stderr := &output{to: command.Stdout, abort: abort}, &output{to: command.Stderr, abort: abort}
	defer stdout.close()
	defer stderr.close()
	command.Stdout, command.Stderr = stdout, stderr
	if command.Stdin != nil {
		command.Stdin = input{command.Stdin, abort}
	}

	err = c.stream(ctx, address, command)
	var exit utilexec.CodeExitError
	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case err == nil:
		return 0, nil
	case errors.As(err, &exit):
		return exit.Code, nil
	case noProgram.MatchString(err.Error()):
		return 0, &NoCommandError{Program: command.Argv[0], Container: c}
	}
	if missing, is := errors.AsType[missingError](c.named(err)); is {
		return 0, missing
	}
	return 0, fmt.Errorf("Failed to execute on %s: %w", c, err)
}

// stream turns to the other protocol only while it is certain that the command has not started.
// A WebSocket's handshake starts the command and SPDY's does not, so SPDY goes first where a lost one is costly or likely.
func (c Container) stream(ctx context.Context, address *url.URL, command Command) error {
	var spdyErr error
	record := c.Client.SPDY()
	if (command.Unrepeatable || c.Client.Unsteady()) && !record.Blocked() {
		limit := c.Client.RequestTimeout()
		if !record.Works() {
			limit /= 2
		}
		var started bool
		started, spdyErr = overSPDY(ctx, c.Client, address, command, limit)
		if started || ctx.Err() != nil || record.Works() && errors.Is(spdyErr, errSilence) {
			return spdyErr
		}
	}
	err := overWebSocket(ctx, c.Client.RESTConfig(), address, command)
	if _, exited := errors.AsType[utilexec.CodeExitError](err); spdyErr != nil && (err == nil || exited) {
		record.NoteMiss()
	}
	if errors.Is(err, ErrLost) || !httpstream.IsUpgradeFailure(err) && !httpstream.IsHTTPSProxyError(err) {
		return err
	}
	if spdyErr == nil || errors.Is(spdyErr, errSilence) {
		_, spdyErr = overSPDY(ctx, c.Client, address, command, c.Client.RequestTimeout())
	}
	return spdyErr
}

func (c Container) execURL(command Command) (*url.URL, error) {
	if len(command.Argv) == 0 || command.Argv[0] == "" {
		return nil, errors.New("the command is empty")
	}
	if strings.ContainsRune(strings.Join(command.Argv, ""), 0) {
		return nil, errors.New("a command's arguments cannot hold a NUL character; send such data on stdin")
	}
	request := c.Client.Typed().CoreV1().RESTClient().Post().Namespace(c.Namespace).Resource("pods").Name(c.Pod).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{
			Container: c.Name, Command: command.Argv, Stdin: command.Stdin != nil, Stdout: true, Stderr: true,
		}, scheme.ParameterCodec)
	return request.URL(), request.Error()
}

type input struct {
	from  io.Reader
	abort context.CancelCauseFunc
}

func (i input) Read(buffer []byte) (int, error) {
	count, err := i.from.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		i.abort(err)
	}
	return count, err
}

// output takes nothing once Exec has returned, when the writer is its caller's again.
type output struct {
	mu    sync.Mutex
	to    io.Writer
	abort context.CancelCauseFunc
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.to == nil {
		return len(data), nil
	}
	count, err := o.to.Write(data)
	if err != nil {
		o.abort(err)
	}
	return count, err
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.to = nil
}

func cutShort(err error) error { return fmt.Errorf("%w: %w", ErrLost, err) }
