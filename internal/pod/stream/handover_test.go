package stream

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"kubeplay/internal/pod"
)

// heldShells is a machine on which each shell but the first starts only once release is closed.
// Such a shell first reports on waiting.
type heldShells struct {
	*machine
	waiting, release chan struct{}
}

func (h heldShells) Exec(ctx context.Context, command pod.Command) (int, error) {
	if slices.Contains(command.Argv, readLoop) && h.execs.Load() > 0 {
		h.waiting <- struct{}{}
		<-h.release
	}
	return h.machine.Exec(ctx, command)
}

// onlyShells is a machine that rejects any exec that does not start a stream to a shell.
type onlyShells struct{ *machine }

func (o onlyShells) Exec(ctx context.Context, command pod.Command) (int, error) {
	if !slices.Contains(command.Argv, readLoop) {
		return 0, errors.New("this is no shell")
	}
	return o.machine.Exec(ctx, command)
}

// age makes each idle stream older by this much.
func age(p *Pool, by time.Duration) {
	for _, s := range p.idle {
		s.opened = s.opened.Add(-by)
	}
}

func TestFirstModuleDoesNotWaitForExec(t *testing.T) {
	p, m := newPython(t, "")
	held := heldShells{machine: m, waiting: make(chan struct{}, 2), release: make(chan struct{})}
	p.Shell.Container.Runner = held
	wantRun(t, p.Shell, "echo before", "0|before\n|")
	wantModule(t, p, payloadOf(t, "print('first')"), "first\n")
	wantModule(t, p, payloadOf(t, "print('second')"), "second\n")
	wantExecs(t, m, 1)
	select {
	case <-held.waiting:
	case <-time.After(time.Minute):
		t.Fatal("no shell was started in the background")
	}

	// The next command waits for the shell that is starting, and starts no other.
	time.AfterFunc(50*time.Millisecond, func() { close(held.release) })
	wantRun(t, p.Shell, "echo after", "0|after\n|")
	wantExecs(t, m, 2)
}

func TestHandoverGivesModuleWhatExecGives(t *testing.T) {
	payload := payloadOf(t, `import os, signal
print([fd for fd in range(3, 10) if os.path.exists(f"/dev/fd/{fd}")], os.getcwd())
print(sorted(item for item in os.environ.items() if item[0] != "SHLVL"))
print([signal.getsignal(number) == signal.SIG_IGN for number in range(1, 32)])`)
	p, m := newPython(t, "")
	var afterExec strings.Builder
	if _, ran, err := p.RunModule(t.Context(), []byte(payload), &afterExec, nil); !ran || err != nil {
		t.Fatalf("ran %t, with the error %v", ran, err)
	}
	p.Shell.Pool.Close(p.Shell.Container)

	p.Shell.Container.Runner = onlyShells{m}
	wantRun(t, p.Shell, ":", "0||")
	wantModule(t, p, payload, afterExec.String())
}

func TestPythonThatDeclinesAfterHandoverIsNotStartedAgain(t *testing.T) {
	p, m := newPython(t, "os.access = lambda *_: False")
	for range 2 {
		wantRun(t, p.Shell, ":", "0||")
		wantModule(t, p, payloadOf(t, "print('ran')"), declined)
	}
	wantRun(t, p.Shell, ":", "0||")
	wantExecs(t, m, 2)
}

func TestPythonKeepsAgeOfShell(t *testing.T) {
	p, m := newPython(t, "")
	p.Shell.Container.Runner = onlyShells{m}
	wantRun(t, p.Shell, ":", "0||")
	age(p.Shell.Pool, p.Shell.Lifetime/5)
	wantModule(t, p, payloadOf(t, "print('ran')"), "ran\n")
	age(p.Shell.Pool, p.Shell.Lifetime*4/5)
	wantModule(t, p, payloadOf(t, "print('ran')"), declined)
}

func TestShellIsNotHandedOver(t *testing.T) {
	for name, change := range map[string]func(*Shell){
		"late in its lifetime":   func(sh *Shell) { age(sh.Pool, sh.Lifetime/2) },
		"of an unknown instance": func(sh *Shell) { sh.Instance = "" },
	} {
		t.Run(name, func(t *testing.T) {
			p, m := newPython(t, "")
			p.Shell.Container.Runner = onlyShells{m}
			// The shell is started in between, so that either change applies to it.
			change(&p.Shell)
			wantRun(t, p.Shell, ":", "0||")
			change(&p.Shell)
			wantModule(t, p, payloadOf(t, "print('ran')"), declined)
			wantRun(t, p.Shell, "echo next", "0|next\n|")
			wantExecs(t, m, 1)
		})
	}
}

func TestShellGoesOnAfterHandoverToMissingPython(t *testing.T) {
	sh, m := newShell(t, "cat")
	p := Python{Shell: sh, Argv: func(arguments string) []string { return sh.Argv("missing-python " + arguments) }}
	wantRun(t, sh, ":", "0||")
	wantModule(t, p, payloadOf(t, "print('ran')"), declined)
	wantRun(t, sh, "echo next", "0|next\n|")
	// The first shell, its successor, and a second try at the Python.
	wantExecs(t, m, 3)
}
