package host

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod"
)

// Become describes how to run a command as another user, through su, sudo or a similar method.
type Become struct {
	// Method is the name of the become method, for messages.
	Method string
	// Success is the line that the command prints first, once it runs as the other user.
	Success string
	// Prompts are the words by which the method asks for Password.
	Prompts  []string
	Password []byte
}

// endMarker returns the line that the shell prints when it exits. It shows that a method which failed will not prompt again.
func (b Become) endMarker() string { return b.Success + "-ENDED" }

// BecomeError reports that the container was reached, but that changing the user failed.
type BecomeError struct{ error }

// Run runs script, and returns the output that follows Success. The password is sent only after a prompt, and
// the input only after Success, so that neither can be mistaken for the other.
func (b Become) Run(ctx context.Context, c pod.Container, shellPath, script string, input []byte) (Output, error) {
	h := newPromptHandler(b, input)
	return b.run(ctx, c, shellPath, script, h, h)
}

// mayPrompt reports whether the method may ask for a password. Without one, Ansible tells sudo not to, and su never asks root.
func (b Become) mayPrompt(w Workspace) bool {
	return len(b.Password) > 0 || len(b.Prompts) > 0 && !w.Root
}

// runUnprompted is Run for a method that asks for no password, so that the input can be sent at once.
func (b Become) runUnprompted(ctx context.Context, c pod.Container, shellPath, script string, input []byte) (Output, error) {
	return b.run(ctx, c, shellPath, script, bytes.NewReader(input), newPromptHandler(b, nil))
}

// run runs script with this stdin, and gives its output to the handler.
func (b Become) run(ctx context.Context, c pod.Container, shellPath, script string, stdin io.Reader, h *promptHandler) (Output, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer h.locked(h.closeStdin)
	limit := c.Client.RequestTimeout()
	timeoutErr := BecomeError{fmt.Errorf("%s in %s neither ran the command nor asked for a password within %s", b.Method, c, limit)}
	timer := time.AfterFunc(limit, func() {
		h.locked(func() {
			if !h.succeeded {
				h.closeStdin()
				cancel(timeoutErr)
			}
		})
	})
	defer timer.Stop()

	argv := []string{shellPath, "-c", onExit("echo "+shell.Quote(b.endMarker())+"; "+drainScript) + script}
	command := pod.Command{Argv: argv, Stdin: stdin, Stdout: outputWriter{h, &h.stdout}, Stderr: outputWriter{h, &h.stderr}}
	code, err := c.Exec(ctx, command)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stdout = *bytes.NewBuffer(bytes.Replace(h.stdout.Bytes(), []byte(b.endMarker()+"\n"), nil, 1))
	switch {
	case ctx.Err() != nil:
		return Output{}, context.Cause(ctx)
	case err == nil && !h.succeeded:
		return Output{}, BecomeError{h.failure(c)}
	}
	return Output{Code: code, Stdout: h.stdout.Bytes(), Stderr: h.stderr.Bytes()}, err
}

// promptHandler is the command's stdin. It decides from the command's output when to send the password and the input.
type promptHandler struct {
	Become

	// input is the script's own stdin.
	input []byte
	// replies queues what to send, and unread is the rest of the reply that is being sent.
	replies chan []byte
	unread  []byte

	mu             sync.Mutex
	stdout, stderr bytes.Buffer
	// asked is set once a prompt was seen, and succeeded once Success was.
	asked, succeeded bool
	stdinClosed      bool
}

// newPromptHandler returns the handler for a script with this input.
func newPromptHandler(b Become, input []byte) *promptHandler {
	// There is room for the password and the input.
	return &promptHandler{Become: b, input: input, replies: make(chan []byte, 2)}
}

func (h *promptHandler) locked(step func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	step()
}

// closeStdin ends the command's input after the replies so far. The caller must hold mu.
func (h *promptHandler) closeStdin() {
	if !h.stdinClosed {
		h.stdinClosed = true
		close(h.replies)
	}
}

// Read blocks until there is a reply to send, and returns io.EOF once stdin is closed.
func (h *promptHandler) Read(into []byte) (int, error) {
	for len(h.unread) == 0 {
		var open bool
		h.unread, open = <-h.replies
		if !open {
			return 0, io.EOF
		}
	}
	count := copy(into, h.unread)
	h.unread = h.unread[count:]
	return count, nil
}

// outputWriter collects the command's stdout or stderr for a promptHandler.
type outputWriter struct {
	handler *promptHandler
	output  *bytes.Buffer
}

// Write appends data to the output. Until the user has been changed, it also lets the handler react to it.
func (w outputWriter) Write(data []byte) (int, error) {
	w.handler.mu.Lock()
	defer w.handler.mu.Unlock()
	if w.output.Len()+len(data) > pod.MaxOutput {
		w.output.Reset()
		return 0, pod.ErrTooMuchOutput
	}
	w.output.Write(data)
	if !w.handler.succeeded {
		w.handler.handleOutput(w.output)
	}
	return len(data), nil
}

// handleOutput reacts to new output. After Success it sends the input, and at the first prompt the password. It closes stdin if
// the method has exited, or asks for a password that is missing or was wrong. Prompts, Success and the stdout before Success are
// removed from the output. The caller must hold mu.
func (h *promptHandler) handleOutput(output *bytes.Buffer) {
	line := []byte(h.Success + "\n")
	if at := bytes.Index(h.stdout.Bytes(), line); at >= 0 {
		h.stdout.Next(at + len(line))
		h.succeeded = true
		if !h.stdinClosed {
			h.replies <- h.input
		}
		h.closeStdin()
		return
	}
	if bytes.Contains(h.stdout.Bytes(), []byte(h.endMarker())) {
		h.closeStdin()
	}
	lineStart := bytes.LastIndexByte(output.Bytes(), '\n') + 1
	if h.stdinClosed || !h.isPrompt(string(output.Bytes()[lineStart:])) {
		return
	}
	output.Truncate(lineStart)
	if h.asked || len(h.Password) == 0 {
		h.closeStdin()
	} else {
		h.replies <- append(bytes.Clone(h.Password), '\n')
	}
	h.asked = true
}

// isPrompt reports whether a line ends with a colon and contains one of Prompts, in any case.
func (h *promptHandler) isPrompt(line string) bool {
	line = strings.ToLower(strings.TrimSpace(line))
	if !strings.HasSuffix(line, ":") && !strings.HasSuffix(line, "：") {
		return false
	}
	for _, prompt := range h.Prompts {
		if strings.Contains(line, strings.ToLower(strings.TrimSpace(prompt))) {
			return true
		}
	}
	return false
}

// failure returns the error for a command that ended without printing Success.
func (h *promptHandler) failure(c pod.Container) error {
	message := strings.TrimSpace(h.stderr.String() + h.stdout.String())
	switch {
	case h.asked && len(h.Password) == 0:
		return fmt.Errorf("Missing %s password for %s: set ansible_become_password", h.Method, c)
	case h.asked:
		return fmt.Errorf("Incorrect %s password, or no permission to use it, in %s: %s", h.Method, c, message)
	}
	return fmt.Errorf("become with %s failed in %s: %s. It needs an image that has %[1]s, and a container that may gain privileges",
		h.Method, c, message)
}
