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
	protocol "k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/client-go/kubernetes/scheme"
	utilexec "k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"
)

// Command is a program to run, with no shell. Output with no writer is discarded.
type Command struct {
	Argv           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// onlySPDY rules out a WebSocket.
	onlySPDY bool
	// mayBlock is set if the command may leave its input waiting for long, and with it any ping.
	mayBlock bool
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
	stdout := &output{to: command.Stdout, abort: abort}
	stderr := &output{to: command.Stderr, abort: abort}
	defer stdout.close()
	defer stderr.close()
	command.Stdout = stdout
	command.Stderr = stderr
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
	return 0, c.execFailure(err)
}

func (c Container) execFailure(err error) error {
	return fmt.Errorf("Failed to execute on %s: %w", c, err)
}

// notStarted marks a failure after which the command is certain not to have started.
type notStarted struct{ error }

func (e notStarted) Unwrap() error { return e.error }

// stream tries a WebSocket and then SPDY, as kubectl does, and goes on only while the command cannot have started.
// Version 4 of the WebSocket protocol, the newest before Kubernetes 1.30, cannot end a command's input, so a command
// that has one comes to it last.
func (c Container) stream(ctx context.Context, address *url.URL, command Command) error {
	if command.onlySPDY {
		return overSPDY(ctx, c.Client, address, command)
	}
	config := c.Client.RESTConfig()
	protocols := []string{protocol.StreamProtocolV5Name}
	if command.Stdin == nil {
		protocols = append(protocols, protocol.StreamProtocolV4Name)
	}
	ways := []func() error{
		func() error { return overWebSocket(ctx, config, address, command, protocols...) },
		func() error { return overSPDY(ctx, c.Client, address, command) },
	}
	if command.Stdin != nil {
		ways = append(ways, func() error {
			chunked := withChunkedInput(command)
			address, err := c.execURL(chunked)
			if err != nil {
				return err
			}
			return overWebSocket(ctx, config, address, chunked, protocol.StreamProtocolV4Name)
		})
	}
	var refusals []error
	for _, way := range ways {
		err := way()
		if _, refused := errors.AsType[notStarted](err); !refused || ctx.Err() != nil {
			return err
		}
		// The WebSocket's dialer hides the server's own refusal from errors.As.
		if upgrade, is := errors.AsType[*httpstream.UpgradeFailureError](err); is {
			err = upgrade.Cause
		}
		refusals = append(refusals, err)
	}
	if refusals[0].Error() == refusals[1].Error() {
		return refusals[0]
	}
	// Either may be a gateway's, and the other the server's.
	return fmt.Errorf("over SPDY: %w\nover a WebSocket: %w", refusals[1], refusals[0])
}

func checkArgv(argv []string) error {
	if len(argv) == 0 || argv[0] == "" {
		return errors.New("the command is empty")
	}
	if strings.ContainsRune(strings.Join(argv, ""), 0) {
		return errors.New("a command's arguments cannot hold a NUL character; send such data on stdin")
	}
	return nil
}

func (c Container) execURL(command Command) (*url.URL, error) {
	if err := checkArgv(command.Argv); err != nil {
		return nil, err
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
