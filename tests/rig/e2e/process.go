package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// forbiddenOutput matches what no run may print, whether it passes or fails: a traceback, a deprecation warning or a panic.
var forbiddenOutput = regexp.MustCompile(
	`Traceback \(most recent call last\)|\[DEPRECATION WARNING\]|DeprecationWarning|goroutine \d+ \[running\]`)

// Process is a Play or a server that a test has started.
type Process struct {
	Pid  int           // also the ID of its process group
	Done chan struct{} // closed when it has exited

	code int
	err  error // set if it was stopped, or left its output open

	mu      sync.Mutex
	printed strings.Builder
}

// Launch starts the command that prepare returns, and collects its stdout and stderr.
// The context that prepare gets is cancelled after limit, at Ctrl-C, or when the test ends.
func Launch(t *testing.T, limit time.Duration, prepare func(context.Context) *exec.Cmd) *Process {
	t.Helper()
	ctx, cancel := context.WithTimeout(Context(), limit)
	t.Cleanup(cancel)
	p := &Process{Done: make(chan struct{})}
	cmd := prepare(ctx)
	cmd.Stdout = p
	cmd.Stderr = p

	liveProcesses.RLock()
	if err := cmd.Start(); err != nil {
		liveProcesses.RUnlock()
		t.Fatal(err)
	}
	p.Pid = cmd.Process.Pid
	go func() {
		defer liveProcesses.RUnlock()
		defer close(p.Done)
		err := cmd.Wait()
		switch {
		case ctx.Err() != nil:
			p.err = fmt.Errorf("the run was stopped before its end; its limit was %s", limit)
		case errors.Is(err, exec.ErrWaitDelay):
			p.err = errors.New("the run ended, but left a process that holds its output open")
		}
		p.code = cmd.ProcessState.ExitCode()
	}()
	t.Cleanup(func() {
		cancel()
		<-p.Done
	})
	return p
}

// Write appends to the process's output.
func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.Write(data)
}

// Output returns what the process has printed so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.String()
}

// Await returns once the process has printed text, and fails the test if it exits first.
func (p *Process) Await(t *testing.T, text string) {
	t.Helper()
	for !strings.Contains(p.Output(), text) {
		select {
		case <-p.Done:
			if !strings.Contains(p.Output(), text) {
				t.Fatalf("the run ended without printing %q:\n%s", text, p.Output())
			}
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Signal sends a signal to the process and not to its children, as kill does.
func (p *Process) Signal(t *testing.T, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(p.Pid, signal); err != nil {
		t.Fatal(err)
	}
}

// Interrupt sends SIGINT to the whole process group, as Ctrl-C does.
func (p *Process) Interrupt(t *testing.T) {
	t.Helper()
	if err := syscall.Kill(-p.Pid, syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
}

// Err waits for the process to exit, and returns an error if it broke a rule that holds whatever its exit status:
// it ran past its limit, left its output open, or printed a traceback, a deprecation warning or a panic.
func (p *Process) Err() error {
	<-p.Done
	if p.err != nil {
		return p.err
	}
	if found := forbiddenOutput.FindString(p.Output()); found != "" {
		return fmt.Errorf("the run printed %q", found)
	}
	return nil
}

// Wait waits for the process to exit, and returns its output and its exit status, which is -1 after a fatal signal.
// It fails the test if Err returns an error.
func (p *Process) Wait(t *testing.T) (output string, code int) {
	t.Helper()
	if err := p.Err(); err != nil {
		t.Fatalf("%v:\n%s", err, p.Output())
	}
	return p.Output(), p.code
}

// Engines returns the process IDs of the running engines that have this process as their controller.
func (p *Process) Engines() []int {
	var pids []int
	commandLines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commandLines {
		line, _ := os.ReadFile(path)
		if bytes.HasSuffix(line, fmt.Appendf(nil, "\x00--controller=%d\x00", p.Pid)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}
