//go:build integration

package tests

import (
	"context"
	"errors"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// alarming matches what no run may print, whether it passes or fails.
var alarming = regexp.MustCompile(`Traceback \(most recent call last\)|\[DEPRECATION WARNING\]|DeprecationWarning|goroutine \d+ \[running\]`)

// running is a play that has been started.
type running struct {
	Pid int // of ansible-playbook, and of its process group

	done chan struct{}
	code int
	err  error // why the run is at fault, whatever its status

	mu      sync.Mutex
	printed strings.Builder
}

func launch(t *testing.T, limit time.Duration, prepare func(context.Context) *exec.Cmd) *running {
	t.Helper()
	ctx, cancel := context.WithTimeout(suite, limit)
	t.Cleanup(cancel)
	r := &running{done: make(chan struct{})}
	cmd := prepare(ctx)
	cmd.Stdout = r
	cmd.Stderr = r

	runs.RLock()
	if err := cmd.Start(); err != nil {
		runs.RUnlock()
		t.Fatal(err)
	}
	r.Pid = cmd.Process.Pid
	go func() {
		defer runs.RUnlock()
		defer close(r.done)
		if err := cmd.Wait(); ctx.Err() != nil {
			r.err = errors.New("the run was stopped before its end; its limit was " + limit.String())
		} else if errors.Is(err, exec.ErrWaitDelay) {
			r.err = errors.New("the run ended, but left a process that holds its output open")
		}
		r.code = cmd.ProcessState.ExitCode()
	}()
	t.Cleanup(func() {
		cancel()
		<-r.done
	})
	return r
}

func (r *running) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.printed.Write(data)
}

// output returns what the run has printed so far.
func (r *running) output() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.printed.String()
}

// await returns once the run has printed text, and fails the test if it ends first.
func (r *running) await(t *testing.T, text string) {
	t.Helper()
	for !strings.Contains(r.output(), text) {
		select {
		case <-r.done:
			if !strings.Contains(r.output(), text) {
				t.Fatalf("the run ended without printing %q:\n%s", text, r.output())
			}
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// signal reaches ansible-playbook alone, as kill does.
func (r *running) signal(t *testing.T, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(r.Pid, signal); err != nil {
		t.Fatal(err)
	}
}

// interrupt reaches the run's whole process group, as Ctrl-C does.
func (r *running) interrupt(t *testing.T) {
	t.Helper()
	if err := syscall.Kill(-r.Pid, syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
}

// wait returns the output and the exit status, which is -1 after a fatal signal.
func (r *running) wait(t *testing.T) (output string, code int) {
	t.Helper()
	<-r.done
	output = r.output()
	if r.err != nil {
		t.Fatalf("%v:\n%s", r.err, output)
	}
	if found := alarming.FindString(output); found != "" {
		t.Fatalf("the run printed %q:\n%s", found, output)
	}
	return output, r.code
}

// wantText fails the test unless the output holds every one of the texts.
func wantText(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%q is missing from:\n%s", text, output)
		}
	}
}

// wantNoText fails the test if the output holds any of the texts.
func wantNoText(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(output, text) {
			t.Errorf("%q should not be in:\n%s", text, output)
		}
	}
}
