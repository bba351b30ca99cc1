package install

import (
	"bytes"
	_ "embed" // for the plugin's text
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// No collection can supply a connection's bare name, so `kubernetes` needs a file on Ansible's plugin path.
//
//go:embed barename.py
var bareNamePlugin []byte

const bareNameMark = "# Written by `kubeplay install --drop-in` for "

func bareNameFile(folder string) string { return filepath.Join(folder, "kubernetes.py") }

// bareNameHeading names the tree, so that uninstalling one leaves another's file alone.
func (t tree) bareNameHeading() []byte { return fmt.Appendf(nil, "%s%q.\n", bareNameMark, t.root) }

// startsWith is false for a link, which is never ours.
func startsWith(path string, heading []byte) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && bytes.HasPrefix(text, heading)
}

// installBareName makes `ansible_connection=kubernetes` resolve. Nothing else depends on it, so a failure is only told.
func (t tree) installBareName(folder string) {
	path := bareNameFile(folder)
	if _, err := os.Lstat(path); err == nil && !startsWith(path, []byte(bareNameMark)) {
		t.say("Kept %s, which is not kubeplay's; ansible_connection=kubernetes goes on using it", path)
	} else if err := replaceFile(path, append(t.bareNameHeading(), bareNamePlugin...)); err != nil {
		t.say("Could not write %s (%v); in place of ansible_connection=kubernetes, use %s.kubernetes", path, err, core)
	} else {
		t.say("Wrote %s, so that ansible_connection=kubernetes works", path)
	}
}

func replaceFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), folderMode); err != nil {
		return err
	}
	staged := fmt.Sprintf("%s.kubeplay-%d", path, os.Getpid())
	defer func() { _ = os.Remove(staged) }()
	if err := os.WriteFile(staged, text, fileMode); err != nil {
		return err
	}
	return os.Rename(staged, path)
}

func (t tree) removeBareName(folder string) error {
	path := bareNameFile(folder)
	if folder == "" || !startsWith(path, t.bareNameHeading()) {
		return nil
	}
	if err := os.Remove(path); err != nil {
		return fmt.Errorf("cannot uninstall: %w; mend that and uninstall again", err)
	}
	compiled, _ := filepath.Glob(filepath.Join(folder, "__pycache__", "kubernetes.*.pyc"))
	for _, file := range compiled {
		_ = os.Remove(file)
	}
	_ = syscall.Rmdir(filepath.Join(folder, "__pycache__"))
	t.say("Removed %s", path)
	return nil
}
