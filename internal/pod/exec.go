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

// Command is a command to run in a container, with no shell. Output that has no writer is discarded.
type Command struct {
	Argv           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// onlySPDY rules out a WebSocket.
	onlySPDY bool
	// mayBlock is set if the command may leave its input unread for a long time. Pings then queue behind that input.
	mayBlock bool
}

// NoCommandError reports that the container's image lacks an executable.
type NoCommandError struct {
	Executable string
	Container  Container
}

func (e *NoCommandError) Error() string {
	return fmt.Sprintf("the command %q was not found in %s", e.Executable, e.Container)
}

// ErrLost reports that a stream was lost after its command may have started.
var ErrLost = errors.New("the connection was lost before the command's exit status came, so it may have run in whole or in part")

var (
	errNoStatus = errors.New("the stream ended with no exit status")
	// commandNotFound matches the errors of runc and crun for an executable that does not exist.
	commandNotFound = regexp.MustCompile("executable file.* not found|(stat|exec:?) \"?\\S+: no such file or directory")
)

// Exec runs the command once. It returns no error only if the server reported the command's exit code,
// and all of its input was read and all of its output written.
func (c Container) Exec(ctx context.Context, command Command) (exitCode int, err error) {
	if c.Runner != nil {
		return c.Runner.Exec(ctx, command)
	}
	address, err := c.execURL(command)
	if err != nil {
		return 0, err
	}
	// A local read or write error aborts the connection, so that the command can't mistake a partial input for the whole.
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	stdout := &outputWriter{to: command.Stdout, abort: abort}
	stderr := &outputWriter{to: command.Stderr, abort: abort}
	defer stdout.close()
	defer stderr.close()
	command.Stdout = stdout
	command.Stderr = stderr
	if command.Stdin != nil {
		command.Stdin = inputReader{from: command.Stdin, abort: abort}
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
	case commandNotFound.MatchString(err.Error()):
		return 0, &NoCommandError{Executable: command.Argv[0], Container: c}
	}
	if missing, ok := errors.AsType[podNotFoundError](c.wrapNotFound(err)); ok {
		return 0, missing
	}
	return 0, c.execError(err)
}

func (c Container) execError(err error) error {
	return fmt.Errorf("Failed to execute on %s: %w", c, err)
}

// notStartedError wraps a failure after which the command is certain not to have started, so another protocol may be tried.
type notStartedError struct{ error }

func (e notStartedError) Unwrap() error { return e.error }

// stream runs the command over a WebSocket or else over SPDY, as kubectl does. It tries the next protocol only if the command
// cannot have started. Version 4 of the WebSocket protocol, the newest before Kubernetes 1.30, cannot close stdin,
// so for a command with input it is the last resort, and the input is sent in chunks.
func (c Container) stream(ctx context.Context, address *url.URL, command Command) error {
	if command.onlySPDY {
		return execSPDY(ctx, c.Client, address, command)
	}
	config := c.Client.RESTConfig()
	protocols := []string{protocol.StreamProtocolV5Name}
	if command.Stdin == nil {
		protocols = append(protocols, protocol.StreamProtocolV4Name)
	}
	attempts := []func() error{
		func() error { return execWebSocket(ctx, config, address, command, protocols...) },
		func() error { return execSPDY(ctx, c.Client, address, command) },
	}
	if command.Stdin != nil {
		attempts = append(attempts, func() error {
			chunked := withChunkedInput(command)
			address, err := c.execURL(chunked)
			if err != nil {
				return err
			}
			return execWebSocket(ctx, config, address, chunked, protocol.StreamProtocolV4Name)
		})
	}
	var rejections []error
	for _, attempt := range attempts {
		err := attempt()
		if _, notStarted := errors.AsType[notStartedError](err); !notStarted || ctx.Err() != nil {
			return err
		}
		// The WebSocket's dialer hides the server's own error from errors.As.
		if upgrade, ok := errors.AsType[*httpstream.UpgradeFailureError](err); ok {
			err = upgrade.Cause
		}
		rejections = append(rejections, err)
	}
	webSocketErr := rejections[0]
	spdyErr := rejections[1]
	if webSocketErr.Error() == spdyErr.Error() {
		return webSocketErr
	}
	// Report both, since one may come from a gateway and the other from the server.
	return fmt.Errorf("over SPDY: %w\nover a WebSocket: %w", spdyErr, webSocketErr)
}

// checkArgv rejects an empty command, and arguments that exec cannot pass.
func checkArgv(argv []string) error {
	if len(argv) == 0 || argv[0] == "" {
		return errors.New("the command is empty")
	}
	if strings.ContainsRune(strings.Join(argv, ""), 0) {
		return errors.New("a command's arguments cannot hold a NUL character; send such data on stdin")
	}
	return nil
}

// execURL returns the URL of the pod's exec subresource, with the command in its query.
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

// inputReader is a command's stdin. It aborts the exec if a read fails.
type inputReader struct {
	from  io.Reader
	abort context.CancelCauseFunc
}

func (i inputReader) Read(buffer []byte) (int, error) {
	count, err := i.from.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		i.abort(err)
	}
	return count, err
}

// outputWriter is a command's stdout or stderr. It aborts the exec if a write fails.
// After close it discards what it gets, since the underlying writer belongs to Exec's caller again.
type outputWriter struct {
	mu    sync.Mutex
	to    io.Writer
	abort context.CancelCauseFunc
}

// Write passes data on, or discards it if there is no writer.
func (o *outputWriter) Write(data []byte) (int, error) {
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

func (o *outputWriter) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.to = nil
}

// lostError wraps err in ErrLost.
func lostError(err error) error { return fmt.Errorf("%w: %w", ErrLost, err) }
