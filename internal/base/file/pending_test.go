package file

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPendingReplacesOnlyOnCommit(t *testing.T) {
	for name, c := range map[string]struct {
		commit  bool
		content string
		mode    os.FileMode
	}{
		"committed": {commit: true, content: "new", mode: 0o600},
		"discarded": {content: "old", mode: 0o644},
	} {
		t.Run(name, func(t *testing.T) {
			directory := t.TempDir()
			path := filepath.Join(directory, strings.Repeat("n", 255))
			must(t, os.WriteFile(path, []byte("old"), 0o600))
			must(t, os.Chmod(path, 0o644))
			pending, err := NewPending(path)
			must(t, err)
			_, err = pending.Write([]byte("new"))
			must(t, err)
			if c.commit {
				must(t, pending.Commit())
			}
			pending.Close()
			content, _ := os.ReadFile(path)
			info, err := os.Stat(path)
			must(t, err)
			entries, _ := os.ReadDir(directory)
			if string(content) != c.content || info.Mode() != c.mode || len(entries) != 1 {
				t.Errorf("got %q with mode %v, among %v", content, info.Mode(), entries)
			}
		})
	}
}

func TestNewPendingRejectsUnreplaceablePath(t *testing.T) {
	directory := t.TempDir() + "/"
	must(t, syscall.Mkfifo(directory+"pipe", 0o600))
	must(t, os.Symlink("nowhere", directory+"link"))
	for name, cause := range map[string]string{
		"":                       "is a directory",
		"pipe":                   "a pipe or a device",
		"link":                   "a symbolic link",
		"missing/file":           "does not exist",
		"missing/":               "does not exist",
		"pipe/file":              "not a directory",
		strings.Repeat("n", 256): "too long",
	} {
		if _, err := NewPending(directory + name); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", name, err, cause)
		}
	}
}

func TestSourceFailsIfTheFileChanges(t *testing.T) {
	for name, size := range map[string]int64{"unchanged": 5, "shorter": 2, "longer": 9} {
		path := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(path, []byte("12345"), 0o600))
		source, err := OpenSource(path)
		must(t, err)
		if size != source.Size() {
			must(t, os.Truncate(path, size))
		}
		content, err := io.ReadAll(io.NewSectionReader(source, 0, math.MaxInt64))
		source.Close()
		wantError := name != "unchanged"
		if (err != nil) != wantError || (err == nil && string(content) != "12345") {
			t.Errorf("%s: got %q, %v", name, content, err)
		}
	}
}
