package controller

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// onPath makes a shell script the only ansible-playbook, in an empty home.
func onPath(t *testing.T, script string) (home string) {
	t.Helper()
	home = t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "ansible-playbook"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{"PATH": home, "HOME": home, "LC_ALL": "C.UTF-8", "ANSIBLE_CONFIG": home + "/ansible.cfg"} {
		t.Setenv(name, value)
	}
	return home
}

func TestNoAnsibleDiffersFromOneThatIsNotWaitedFor(t *testing.T) {
	onPath(t, "")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if found, err := Find(ended); !errors.Is(err, context.Canceled) || found.Executable == "" {
		t.Errorf("got %+v, %v", found, err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := Find(t.Context()); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
