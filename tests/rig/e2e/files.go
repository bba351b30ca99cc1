package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/tests/rig/testfaults"
)

// TempFile writes a file into a new directory that lasts as long as the test, and returns its path.
func TempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testfaults.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// SocketDir is like t.TempDir, but its path is short enough to hold a Unix socket.
func SocketDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "s") //nolint:usetesting // TempDir puts the test's name in the path.
	testfaults.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// KubeconfigFile writes a kubeconfig whose one context, test, has this cluster and user, and returns its path.
func KubeconfigFile(t *testing.T, cluster, user map[string]any) string {
	t.Helper()
	return testfaults.File(t, t.TempDir(), "kubeconfig", testfaults.Kubeconfig("test", cluster, user))
}

// WriteTree writes files, given as relative paths and their content, into a new directory and returns its path.
// A path that ends in / makes a directory, and content of the form "-> target" makes a symbolic link.
func WriteTree(t *testing.T, tree map[string]string) string {
	t.Helper()
	top := filepath.Join(t.TempDir(), "tree")
	for name, content := range tree {
		dir, base := filepath.Split(top + "/" + name)
		testfaults.Must(t, os.MkdirAll(dir, 0o755))
		target, isLink := strings.CutPrefix(content, "-> ")
		switch {
		case isLink:
			testfaults.Must(t, os.Symlink(target, dir+base))
		case base != "":
			testfaults.Must(t, os.WriteFile(dir+base, []byte(content), 0o644))
		}
	}
	return top
}

// ReadTree describes top and everything below it, as "MODE CONTENT" or, for a symbolic link, as "-> target".
// The keys are the paths with top cut off, such as "/dir/file".
func ReadTree(t *testing.T, top string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	testfaults.Must(t, filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(path, top)
		if target, err := os.Readlink(path); err == nil {
			tree[name] = "-> " + target
			return nil
		}
		content, _ := os.ReadFile(path) // A directory has none.
		tree[name] = fmt.Sprintf("%s %s", info.Mode()&^fs.ModeSetgid, content)
		return nil
	}))
	return tree
}
