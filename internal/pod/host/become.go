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

// Become describes a command that goes through su, sudo or their like.
type Become struct {
	Method string
	// Success is the line that the command prints first, once it runs as the other user.
	Success string
	// Prompts are the words by which the method asks for Password.
	Prompts  []string
	Password []byte
}

// lastLine tells the dialogue that a method which gave up will ask for nothing more.
func (e Become) lastLine() string { return e.Success + "-ENDED" }

// BecomeError says that the container was reached, but the user was not changed.
type BecomeError struct{ error }

// Run runs script, and returns the output that follows Success. The password is sent only when it is asked for, and
// the input only after Success, so that neither can be taken for the other.
func (e Become) Run(ctx context.Context, c pod.Container, shellPath, script string, input []byte) (Output, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// There is room for the password and the input.
	d := &promptHandler{Become: e, input: input, replies: make(chan []byte, 2)}
	defer d.locked(d.closeStdin)
	limit := c.Client.RequestTimeout()
	silence := BecomeError{fmt.Errorf("%s in %s neither ran the command nor asked for a password within %s", e.Method, c, limit)}
	timer := time.AfterFunc(limit, func() {
		d.locked(func() {
			if !d.succeeded {
				d.closeStdin()
				cancel(silence)
			}
		})
	})
	defer timer.Stop()

	argv := []string{shellPath, "-c", onExit("echo "+shell.Quote(e.lastLine())+"; "+drain) + script}
	code, err := c.Exec(ctx, pod.Command{Argv: argv, Stdin: d, Stdout: listener{d, &d.stdout}, Stderr: listener{d, &d.stderr}})
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stdout = *bytes.NewBuffer(bytes.Replace(d.stdout.Bytes(), []byte(e.lastLine()+"\n"), nil, 1))
	switch {
	case ctx.Err() != nil:
		return Output{}, context.Cause(ctx)
	case err == nil && !d.succeeded:
		return Output{}, BecomeError{d.refusal(c)}
	}
	return Output{Code: code, Stdout: d.stdout.Bytes(), Stderr: d.stderr.Bytes()}, err
}

// promptHandler is the command's stdin, and decides from its output what to send.
type promptHandler struct {
	Become

	input, unread []byte
	replies       chan []byte

	mu               sync.Mutex
	stdout, stderr   bytes.Buffer
	asked            bool
	succeeded, ended bool
}

func (d *promptHandler) locked(step func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	step()
}

func (d *promptHandler) closeStdin() {
	if !d.ended {
		d.ended = true
		close(d.replies)
	}
}

func (d *promptHandler) Read(into []byte) (int, error) {
	for len(d.unread) == 0 {
		var open bool
		d.unread, open = <-d.replies
		if !open {
			return 0, io.EOF
		}
	}
	count := copy(into, d.unread)
	d.unread = d.unread[count:]
	return count, nil
}

type listener struct {
	promptHandler *promptHandler
	heard         *bytes.Buffer
}

func (l listener) Write(data []byte) (int, error) {
	l.promptHandler.mu.Lock()
	defer l.promptHandler.mu.Unlock()
	if l.heard.Len()+len(data) > pod.MaxOutput {
		l.heard.Reset()
		return 0, pod.ErrTooMuchOutput
	}
	l.heard.Write(data)
	if !l.promptHandler.succeeded {
		l.promptHandler.answer(l.heard)
	}
	return len(data), nil
}

func (d *promptHandler) answer(heard *bytes.Buffer) {
	line := []byte(d.Success + "\n")
	if at := bytes.Index(d.stdout.Bytes(), line); at >= 0 {
		d.stdout.Next(at + len(line))
		d.succeeded = true
		if !d.ended {
			d.replies <- d.input
		}
		d.closeStdin()
		return
	}
	if bytes.Contains(d.stdout.Bytes(), []byte(d.lastLine())) {
		d.closeStdin()
	}
	lineStart := bytes.LastIndexByte(heard.Bytes(), '\n') + 1
	if d.ended || !d.isPrompt(string(heard.Bytes()[lineStart:])) {
		return
	}
	heard.Truncate(lineStart)
	if d.asked || len(d.Password) == 0 {
		d.closeStdin()
	} else {
		d.replies <- append(bytes.Clone(d.Password), '\n')
	}
	d.asked = true
}

func (d *promptHandler) isPrompt(line string) bool {
	line = strings.ToLower(strings.TrimSpace(line))
	if !strings.HasSuffix(line, ":") && !strings.HasSuffix(line, "：") {
		return false
	}
	for _, prompt := range d.Prompts {
		if strings.Contains(line, strings.ToLower(strings.TrimSpace(prompt))) {
			return true
		}
	}
	return false
}

func (d *promptHandler) refusal(c pod.Container) error {
	said := strings.TrimSpace(d.stderr.String() + d.stdout.String())
	switch {
	case d.asked && len(d.Password) == 0:
		return fmt.Errorf("Missing %s password for %s: set ansible_become_password", d.Method, c)
	case d.asked:
		return fmt.Errorf("Incorrect %s password, or no right to use it, in %s: %s", d.Method, c, said)
	}
	return fmt.Errorf("become with %s failed in %s: %s. It needs an image that has %[1]s, and a container that may gain privileges",
		d.Method, c, said)
}
