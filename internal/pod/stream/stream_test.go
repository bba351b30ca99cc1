package stream

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
)

// TestMain fixes the property tests' seed; -rapid.seed still picks another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// machine stands in for a container. It runs each exec as a local process in a session of its own, and counts them.
// Like a container runtime, it only ends a process's stdin when the exec is cancelled.
type machine struct {
	path  string
	execs atomic.Int32
	// received counts the bytes of stdin.
	received atomic.Int64
	running  sync.WaitGroup
}

func (m *machine) Exec(ctx context.Context, command pod.Command) (int, error) {
	m.execs.Add(1)
	m.running.Add(1)
	defer m.running.Done()
	process := exec.CommandContext(context.WithoutCancel(ctx), command.Argv[0], command.Argv[1:]...)
	process.Env = []string{"PATH=" + m.path}
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	process.Stdout = command.Stdout
	process.Stderr = command.Stderr
	stdin, err := process.StdinPipe()
	if err != nil {
		return 0, err
	}
	go func() {
		if command.Stdin != nil {
			_, _ = io.Copy(stdin, io.TeeReader(command.Stdin, m))
		}
		_ = stdin.Close()
	}()
	err = process.Run()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() < 0 {
		return 128 + int(exit.Sys().(syscall.WaitStatus).Signal()), nil
	} else if exited {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// Write counts what an exec is sent.
func (m *machine) Write(data []byte) (int, error) {
	m.received.Add(int64(len(data)))
	return len(data), nil
}

// newShell returns a Shell on a machine that has only these tools.
func newShell(t *testing.T, tools ...string) (Shell, *machine) {
	t.Helper()
	m := &machine{path: t.TempDir()}
	for _, tool := range tools {
		path, err := exec.LookPath(tool)
		if err == nil {
			err = os.Symlink(path, filepath.Join(m.path, tool))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	target := Target{Pool: &Pool{}, Container: containerOf(t, cluster.NewPool(), "dummy", m), Instance: "first", Lifetime: time.Hour}
	t.Cleanup(func() {
		target.Pool.Close(target.Container)
		m.running.Wait()
	})
	return Shell{Target: target, Argv: func(script string) []string { return []string{"/bin/sh", "-c", script} }}, m
}

// containerOf returns the machine as a container that is reached with this token. No request is sent to its server.
func containerOf(t *testing.T, pool *cluster.Pool, token string, m *machine) pod.Container {
	t.Helper()
	client, err := pool.Connect(t.Context(), cluster.Options{Host: "https://cluster.invalid", APIKey: token})
	if err != nil {
		t.Fatal(err)
	}
	return pod.Container{Client: client, Namespace: "shop", Pod: "web", Name: "main", Runner: m}
}

// runScript returns a script's exit code, stdout and stderr, separated by bars, or else its error.
func runScript(ctx context.Context, sh Shell, script, input string, arguments ...string) string {
	var stdout, stderr bytes.Buffer
	argv := append([]string{"/bin/sh", "-c", script, "sh"}, arguments...)
	code, err := sh.Exec(ctx, pod.Command{Argv: argv, Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr})
	if err != nil {
		return err.Error()
	}
	return strconv.Itoa(code) + "|" + stdout.String() + "|" + stderr.String()
}

// wantRun expects a script with no input to give this result of runScript.
func wantRun(t *testing.T, sh Shell, script, want string) {
	t.Helper()
	if got := runScript(t.Context(), sh, script, ""); got != want {
		t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func wantExecs(t *testing.T, m *machine, want int32) {
	t.Helper()
	if got := m.execs.Load(); got != want {
		t.Errorf("there were %d execs, want %d", got, want)
	}
}

func TestShellCarriesAnyBytes(t *testing.T) {
	sh, m := newShell(t, "cat")
	rapid.Check(t, func(t *rapid.T) {
		special := rapid.SampledFrom([]byte("\x00\n'\"\\%-$` 07\x81\xff"))
		input := string(rapid.SliceOf(rapid.OneOf(rapid.Byte(), special)).Draw(t, "input"))
		argument := strings.ReplaceAll(input, "\x00", "")
		if got, want := runScript(t.Context(), sh, `cat; printf %s "$1" >&2`, input, argument), "0|"+input+"|"+argument; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
	wantExecs(t, m, 1)
}

func TestShellKeepsCommandsApart(t *testing.T) {
	for _, tools := range [][]string{{"cat", "sleep"}, {"cat", "sleep", "setsid"}} {
		sh, m := newShell(t, tools...)
		wantRun(t, sh, "cd /; umask 77; x=1; export x; exit 3", "3||")
		wantRun(t, sh, `printf %s "$x"; cat`, "0||")
		wantRun(t, sh, "(sleep 0.2; echo late; echo later >&2) & echo first", "0|first\nlate\n|later\n")
		wantRun(t, sh, "exec 2>/dev/null\necho '", "2||")
		wantRun(t, sh, "for n in 3 4 5 6 7; do (echo stray >&$n) 2>/dev/null; done; kill -9 $$", "137||")
		wantExecs(t, m, 1)
	}
}

func TestShellEntersReplacedWorkingDirectory(t *testing.T) {
	parent := t.TempDir()
	t.Chdir(t.TempDir())
	sh, m := newShell(t, "cat", "mv", "mkdir")
	wantRun(t, sh, `mv "$PWD" `+parent+`/old; mkdir "$PWD"; echo new >"$PWD/file"`, "0||")
	wantRun(t, sh, "cat file", "0|new\n|")
	wantExecs(t, m, 1)
}

func TestShellOutlastsIdleTimeoutOfBash(t *testing.T) {
	sh, _ := newShell(t, "cat", "sleep", "bash", "env")
	sh.Argv = func(script string) []string { return []string{"env", "TMOUT=1", "bash", "-c", script} }
	wantRun(t, sh, "sleep 1.2; echo $TMOUT", "0|1\n|")
}

func TestShellSurvivesSignalToCommandGroup(t *testing.T) {
	sh, m := newShell(t, "cat", "setsid")
	wantRun(t, sh, "echo before; kill 0", "143|before\n|")
	wantRun(t, sh, "echo next", "0|next\n|")
	wantExecs(t, m, 1)
}

func TestShellNeverSendsCommandTwice(t *testing.T) {
	sh, m := newShell(t, "cat")
	log := filepath.Join(t.TempDir(), "log")
	wantRun(t, sh, "echo ran >>"+log+"; kill -9 0", "137||")
	wantRun(t, sh, "cat "+log, "0|ran\n|")
	wantExecs(t, m, 2)
}

// cancelOnWrite is an output that cancels its command once that has written a line.
type cancelOnWrite struct {
	bytes.Buffer
	cancel func()
}

func (c *cancelOnWrite) Write(data []byte) (int, error) {
	defer c.cancel()
	return c.Buffer.Write(data)
}

// isRunning reports whether a process exists and is no zombie.
func isRunning(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

func TestShellKillsOnlyCancelledCommand(t *testing.T) {
	for _, tools := range [][]string{{"cat", "sleep"}, {"cat", "sleep", "setsid"}} {
		sh, m := newShell(t, tools...)
		daemon := strings.Trim(runScript(t.Context(), sh, "sleep 60 >/dev/null 2>&1 & printf %s $!", "")[1:], "|")
		ctx, cancel := context.WithCancel(t.Context())
		pids := &cancelOnWrite{cancel: cancel}
		// The first sleep is an orphan, in a session of its own if there is setsid.
		script := "trap '' TERM HUP; exec 3>&1; orphan=$($(command -v setsid) sleep 60 >&3 & echo $!); sleep 60 & echo $$ $! $orphan; wait"
		if _, err := sh.Exec(ctx, pod.Command{Argv: []string{"/bin/sh", "-c", script}, Stdout: pids}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want a cancellation", err)
		}
		m.running.Wait()
		for pid := range strings.FieldsSeq(pids.String()) {
			if isRunning(pid) {
				t.Errorf("with %v, the process %s is still running", tools, pid)
			}
		}
		if !isRunning(daemon) {
			t.Fatalf("with %v, an earlier command's daemon was killed", tools)
		}
		pid, _ := strconv.Atoi(daemon)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func TestShellStopsCommandWithTooMuchOutput(t *testing.T) {
	sh, _ := newShell(t, "cat", "setsid")
	_, err := sh.Exec(t.Context(), pod.Command{Argv: []string{"cat", "/dev/zero"}, Stdout: &pod.Capture{Limit: 1 << 20}})
	if !errors.Is(err, pod.ErrTooMuchOutput) {
		t.Errorf("got %v, want too much output", err)
	}
	wantRun(t, sh, "echo next", "0|next\n|")
}

func TestShellFallsBackToExec(t *testing.T) {
	withoutCat, m := newShell(t)
	wantRun(t, withoutCat, "echo one", "0|one\n|")
	wantRun(t, withoutCat, "echo two", "0|two\n|")
	wantExecs(t, m, 3)

	sh, m := newShell(t, "cat")
	large := strings.Repeat("\x00", MaxInput/2)
	if got := runScript(t.Context(), sh, "cat", large); got != "0|"+large+"|" {
		t.Errorf("a large input came back as %d bytes", len(got))
	}
	sh.Lifetime = 0
	wantRun(t, sh, "echo one", "0|one\n|")
	wantRun(t, sh, "echo two", "0|two\n|")
	wantExecs(t, m, 3)
}

func TestPoolReplacesStream(t *testing.T) {
	sh, m := newShell(t, "cat", "sleep")
	wantRun(t, sh, ":", "0||")
	restarted := sh
	restarted.Instance = "second"
	wantRun(t, restarted, ":", "0||")
	otherUser := sh
	otherUser.Container = containerOf(t, cluster.NewPool(), "other", m)
	wantRun(t, otherUser, ":", "0||")
	wantRun(t, sh, ":", "0||")
	wantExecs(t, m, 3)
	sh.Pool.Close(sh.Container)

	// A command may outlast the lifetime, and the stream then ends by itself.
	sh.Lifetime = 100 * time.Millisecond
	wantRun(t, sh, "sleep 0.2; echo whole", "0|whole\n|")
	wantRun(t, sh, ":", "0||")
	m.running.Wait()
	wantExecs(t, m, 5)
}

func TestPoolKeepsFewStreamsToOneContainer(t *testing.T) {
	sh, m := newShell(t, "cat")
	const forks = maxIdleAlike + 3
	f := farEnd{argv: sh.Argv(readLoop), program: func() string { return "" }, ping: func(marker string) []byte {
		return []byte("echo " + marker + " 0; echo " + marker + " >&2\n")
	}}
	for range 2 {
		var streams []*stream
		for range forks {
			streams = append(streams, sh.acquire(t.Context(), f))
		}
		for _, s := range streams {
			sh.release(f, s)
		}
	}
	wantExecs(t, m, 2*forks-maxIdleAlike)
}
