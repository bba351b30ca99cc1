// Package stream runs a container's commands over an exec that stays open, since each new exec costs tens of milliseconds.
//
// The far end is a shell, or for Ansible's modules a Python that forks. Both take one request at a time on stdin. They pass the
// command's outputs on, and end each with the request's random marker and a line with the exit status. If their stdin ends,
// they kill the command and exit.
package stream

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/pod"
)

// killTimeout is how long the far end gets to kill a cancelled command, before its connection is closed.
const killTimeout = 2 * time.Second

var errStrayOutput = errors.New("the stream had output that belongs to no command")

// stream is one exec whose far end runs commands.
type stream struct {
	container pod.Container
	opened    time.Time
	// used is set once the stream has been sent a command.
	used bool
	// archives are those that the far end has, if it is a Python.
	archives sentArchives

	stdin          *io.PipeWriter
	stdout, stderr output
	disconnect     context.CancelCauseFunc

	// greeted is closed when the far end has responded to its greeting, or failed to. works then says which.
	greeted chan struct{}
	works   bool

	// ended is closed when the exec has ended. exitCode and err then say how.
	ended    chan struct{}
	exitCode int
	err      error
}

// start starts the far end, and does not wait for it. The stream outlives the task that starts it.
func start(c pod.Container, argv []string) *stream {
	ctx, disconnect := context.WithCancelCause(context.Background())
	stdin, stdinWriter := io.Pipe()
	s := &stream{
		container: c, opened: time.Now(), stdin: stdinWriter, disconnect: disconnect,
		greeted: make(chan struct{}), ended: make(chan struct{}),
	}
	go func() {
		defer close(s.ended)
		defer stdin.Close()
		defer disconnect(nil)
		s.exitCode, s.err = c.Exec(ctx, pod.Command{Argv: argv, Stdin: stdin, Stdout: &s.stdout, Stderr: &s.stderr})
	}()
	return s
}

// awaitGreeting waits for the far end's first response, and reports whether it works. If not, the stream is closed.
func (s *stream) awaitGreeting(ctx context.Context) bool {
	select {
	case <-s.greeted:
		return s.works
	case <-ctx.Done():
		go s.close()
		return false
	}
}

// request returns the text that makes the far end run one command, and end its outputs with the marker.
type request func(marker string) []byte

// run sends a request once, passes the command's outputs to the writers, and returns its status.
// After an error the stream is closed. If the far end is killed, as it is with its container, its exit code is the status.
func (s *stream) run(ctx context.Context, r request, stdout, stderr io.Writer) (status string, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	marker := rand.Text()
	outputs := []*commandOutput{s.stdout.expect(marker, stdout, fail), s.stderr.expect(marker, stderr, fail)}
	defer s.stdout.release()
	defer s.stderr.release()
	// A write only fails when the stream has ended.
	go func() { _, _ = s.stdin.Write(r(marker)) }()

	for _, o := range outputs {
		select {
		case <-o.complete:
		case <-s.ended:
		case <-ctx.Done():
		}
	}
	if err := context.Cause(ctx); err != nil {
		s.close()
		return "", err
	}
	if outputs[0].isComplete() && outputs[1].isComplete() {
		return outputs[0].status(), nil
	}
	if s.err != nil || s.exitCode == 0 {
		return "", cmp.Or(s.err, fmt.Errorf("Failed to execute on %s: %w", s.container, pod.ErrLost))
	}
	return strconv.Itoa(s.exitCode), cmp.Or(outputs[0].Flush(), outputs[1].Flush())
}

// responds sends a request that runs no command, and reports whether it succeeds in time. If not, the stream is closed.
func (s *stream) responds(ctx context.Context, r request, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	status, _ := s.run(ctx, r, nil, nil)
	if status != "0" {
		go s.close()
	}
	return status == "0"
}

// close ends the far end's stdin, gives it a moment to kill its command and exit, and then closes the connection.
func (s *stream) close() {
	_ = s.stdin.Close()
	select {
	case <-s.ended:
	case <-time.After(killTimeout):
		s.disconnect(nil)
	}
}

// output is the stream's stdout or stderr. It passes what arrives to the current command.
// Anything that arrives between two commands is an error, which ends the stream, so that it can't reach the next one.
type output struct {
	mu      sync.Mutex
	current *commandOutput
}

// expect starts a command's output, which goes to the writer until the marker comes. If the writer fails, fail is called.
func (o *output) expect(marker string, to io.Writer, fail context.CancelCauseFunc) *commandOutput {
	o.mu.Lock()
	defer o.mu.Unlock()
	c := &commandOutput{fail: fail, complete: make(chan struct{})}
	c.MarkerWriter = pod.SplitAtMarker(marker, cmp.Or(to, io.Discard), &c.trailer)
	o.current = c
	return c
}

// release ends the command's output. Its writer is not used again.
func (o *output) release() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.current = nil
}

// Write implements io.Writer.
func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	c := o.current
	if c == nil || c.isComplete() {
		return 0, errStrayOutput
	}
	// The stream stays open after a failed write, since its far end must still be told to kill the command.
	if _, err := c.Write(data); err != nil {
		c.fail(err)
	}
	if bytes.HasSuffix(c.trailer.Bytes(), []byte("\n")) {
		close(c.complete)
	}
	return len(data), nil
}

// commandOutput is one command's stdout or stderr.
type commandOutput struct {
	*pod.MarkerWriter
	fail context.CancelCauseFunc
	// trailer is what follows the marker, and complete is closed once that is a whole line.
	trailer  bytes.Buffer
	complete chan struct{}
}

// isComplete reports whether the output has ended with its marker and status.
func (c *commandOutput) isComplete() bool { return parallel.IsClosed(c.complete) }

// status returns the line that followed the marker. Call it only when the output is complete.
func (c *commandOutput) status() string { return string(bytes.TrimSpace(c.trailer.Bytes())) }
