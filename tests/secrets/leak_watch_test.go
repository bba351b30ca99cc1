//go:build integration && !nopods

package secrets

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kubeplay/tests/rig/e2e"
)

// leakWatch looks for planted secrets in a run's temporary files and in its processes' command lines, while it runs.
type leakWatch struct {
	// Scratch is the run's HOME and TMPDIR.
	Scratch string
	// dir holds all the test's TempDirs. A process belongs to the run if its working directory is below dir or Scratch.
	dir string

	mu       sync.Mutex
	commands map[string]bool      // every command line that was seen
	files    map[string]time.Time // when each scanned file was last modified
	leaks    map[string]bool      // the paths of files that held a secret
}

func newLeakWatch(t *testing.T) *leakWatch {
	t.Helper()
	dir, err := filepath.EvalSymlinks(filepath.Dir(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	return &leakWatch{
		Scratch:  e2e.SocketDir(t),
		dir:      dir,
		commands: map[string]bool{},
		files:    map[string]time.Time{},
		leaks:    map[string]bool{},
	}
}

// scanUntil scans ten times a second, and once more when done is closed.
func (w *leakWatch) scanUntil(done <-chan struct{}) {
	for {
		select {
		case <-done:
			w.scan()
			return
		case <-time.After(100 * time.Millisecond):
			w.scan()
		}
	}
}

// scan records the command lines of the run's processes, and searches its temporary files.
// The test's servers call it too, since a short-lived process is certain to exist while it waits for their response.
func (w *leakWatch) scan() {
	w.mu.Lock()
	defer w.mu.Unlock()
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		cwd, _ := os.Readlink(process + "/cwd")
		if strings.HasPrefix(cwd, w.dir+"/") || strings.HasPrefix(cwd, w.Scratch+"/") {
			command, _ := os.ReadFile(process + "/cmdline")
			w.commands[strings.ReplaceAll(string(command), "\x00", " ")] = true
		}
	}
	// Files come and go meanwhile, so errors are expected.
	_ = filepath.WalkDir(w.Scratch, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			w.scanFile(path)
		}
		return nil
	})
}

// scanFile searches a file for secrets, unless it is unchanged since the last scan.
func (w *leakWatch) scanFile(path string) {
	info, err := os.Stat(path)
	if err != nil || w.files[path].Equal(info.ModTime()) {
		return
	}
	w.files[path] = info.ModTime()
	text, _ := os.ReadFile(path)
	// Ansible itself writes an async task's arguments into its wrapper for the module.
	// That is accepted as long as the directory is private.
	if strings.Contains(string(text), "_ansiballz_main(") {
		if dir, err := os.Stat(filepath.Dir(path)); err != nil || dir.Mode().Perm() == 0o700 {
			return
		}
	}
	if linesWithAny(string(text), allSecretForms) != nil {
		w.leaks[path] = true
	}
}

// report fails the test if a scan found a secret, or if the scans missed the processes and files that the run must have had.
func (w *leakWatch) report(t *testing.T) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	commands := strings.Join(slices.Sorted(maps.Keys(w.commands)), "\n")
	e2e.WantText(t, commands, "ansible-playbook ", " engine --socket-fd", " --piped-arguments")
	if found := linesWithAny(strings.ReplaceAll(commands, "exit 7 -p "+plantedArgument, ""), allSecretForms); found != nil {
		t.Errorf("command lines hold a secret:\n%s", strings.Join(found, ""))
	}
	if len(w.files) == 0 {
		t.Error("the run kept no file where the test looks")
	}
	for path := range w.leaks {
		t.Errorf("%s held a secret", path)
	}
}
