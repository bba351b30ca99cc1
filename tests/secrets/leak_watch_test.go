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
	// A process belongs to the run if it works below this folder, which holds all the test's TempDirs.
	folder string

	mu       sync.Mutex
	commands map[string]bool
	files    map[string]time.Time
	leaks    map[string]bool
}

func newLeakWatch(t *testing.T) *leakWatch {
	t.Helper()
	folder, err := filepath.EvalSymlinks(filepath.Dir(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	return &leakWatch{Scratch: e2e.SocketDir(t), folder: folder, commands: map[string]bool{}, files: map[string]time.Time{}, leaks: map[string]bool{}}
}

func (w *leakWatch) until(done <-chan struct{}) {
	for {
		select {
		case <-done:
			w.look()
			return
		case <-time.After(100 * time.Millisecond):
			w.look()
		}
	}
}

// look is also for a server to call, since a short-lived process is certain to be there while it awaits an answer.
func (w *leakWatch) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if folder, _ := os.Readlink(process + "/cwd"); strings.HasPrefix(folder, w.folder+"/") || strings.HasPrefix(folder, w.Scratch+"/") {
			command, _ := os.ReadFile(process + "/cmdline")
			w.commands[strings.ReplaceAll(string(command), "\x00", " ")] = true
		}
	}
	// Files come and go meanwhile, so errors are expected.
	_ = filepath.WalkDir(w.Scratch, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			w.lookInto(path)
		}
		return nil
	})
}

func (w *leakWatch) lookInto(path string) {
	info, err := os.Stat(path)
	if err != nil || w.files[path].Equal(info.ModTime()) {
		return
	}
	w.files[path] = info.ModTime()
	text, _ := os.ReadFile(path)
	// Ansible itself writes an async task's arguments into its wrapper for the module. The folder must be private.
	if strings.Contains(string(text), "_ansiballz_main(") {
		if folder, err := os.Stat(filepath.Dir(path)); err != nil || folder.Mode().Perm() == 0o700 {
			return
		}
	}
	if plantedLines(string(text), allPlanted) != nil {
		w.leaks[path] = true
	}
}

func (w *leakWatch) report(t *testing.T) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	commands := strings.Join(slices.Sorted(maps.Keys(w.commands)), "\n")
	e2e.WantText(t, commands, "ansible-playbook ", " engine --socket-fd", " --piped-arguments")
	if found := plantedLines(strings.ReplaceAll(commands, "exit 7 -p "+plantedArgument, ""), allPlanted); found != nil {
		t.Errorf("command lines hold a secret:\n%s", strings.Join(found, ""))
	}
	if len(w.files) == 0 {
		t.Error("the run kept no file where the test looks")
	}
	for path := range w.leaks {
		t.Errorf("%s held a secret", path)
	}
}
