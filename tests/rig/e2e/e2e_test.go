package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestOnceAcrossProcessesRunsOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	var calls atomic.Int32
	var callers sync.WaitGroup
	// Each call opens the file itself, so goroutines contend for the lock as processes do.
	for range 8 {
		callers.Go(func() {
			err := onceAcrossProcesses(path, func() error {
				calls.Add(1)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if calls.Load() != 1 {
		t.Errorf("got %d calls, want 1", calls.Load())
	}
}

func TestOnceAcrossProcessesRetriesAfterFailure(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	broken := errors.New("broken")
	for attempt := range 2 {
		if err := onceAcrossProcesses(path, func() error { return broken }); !errors.Is(err, broken) {
			t.Errorf("attempt %d: got %v, want %v", attempt, err, broken)
		}
	}
}

func TestProcessErr(t *testing.T) {
	for _, c := range []struct {
		name, script, wantErr string
	}{
		{"success", "echo fine", ""},
		{"plain failure", "echo failed >&2; exit 3", ""},
		{"traceback", "echo 'Traceback (most recent call last):' >&2", "Traceback"},
		{"deprecation", "echo '[DEPRECATION WARNING]: old'", "DEPRECATION"},
		{"panic", "echo 'goroutine 12 [running]:'", "goroutine 12"},
	} {
		t.Run(c.name, func(t *testing.T) {
			process := Launch(t, time.Minute, func(ctx context.Context) *exec.Cmd {
				return exec.CommandContext(ctx, "sh", "-c", c.script)
			})
			err := process.Err()
			if c.wantErr == "" && err != nil {
				t.Errorf("got %v, want no error", err)
			}
			if c.wantErr != "" && (err == nil || !strings.Contains(err.Error(), c.wantErr)) {
				t.Errorf("got %v, want an error with %q", err, c.wantErr)
			}
		})
	}
}

func TestEventually(t *testing.T) {
	for _, c := range []struct {
		name      string
		trueAfter time.Duration
		want      bool
	}{
		{"at once", 0, true},
		{"in time", 59 * time.Second, true},
		{"too late", 61 * time.Second, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				if got := Eventually(time.Minute, func() bool { return time.Since(start) >= c.trueAfter }); got != c.want {
					t.Errorf("got %t, want %t", got, c.want)
				}
			})
		})
	}
}

func TestReadTreeDescribesWhatWriteTreeWrote(t *testing.T) {
	top := WriteTree(t, map[string]string{"dir/file": "text", "empty/": "", "link": "-> dir/file"})
	// The modes would otherwise depend on the umask.
	for _, name := range []string{"", "dir", "dir/file", "empty"} {
		if err := os.Chmod(filepath.Join(top, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	want := map[string]string{
		"":          "drwx------ ",
		"/dir":      "drwx------ ",
		"/dir/file": "-rwx------ text",
		"/empty":    "drwx------ ",
		"/link":     "-> dir/file",
	}
	if diff := cmp.Diff(want, ReadTree(t, top)); diff != "" {
		t.Error(diff)
	}
}

func TestPlaybookCommandWritesItsInputs(t *testing.T) {
	command := Play{Text: "[]", Vars: map[string]any{"ns": "given"}, Inventory: "web"}.PlaybookCommand(t)
	for index, want := range map[int]string{1: "[]", 3: `{"ns":"given"}`, 5: "web"} {
		got, err := os.ReadFile(strings.TrimPrefix(command[index], "@"))
		if err != nil || string(got) != want {
			t.Errorf("argument %d of %q names a file with %q (%v), want %q", index, command, got, err, want)
		}
	}
}
