package controller

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/internal/testenv"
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

func TestAnAnsibleIsFoundBehindAWrapper(t *testing.T) {
	for _, toolset := range []string{testenv.Legacy, testenv.Oldest} {
		onPath(t, `exec "$REAL" "$@"`)
		t.Setenv("REAL", filepath.Join(testenv.Bin(toolset), "ansible-playbook"))
		found, err := Find(t.Context())
		if err != nil || !strings.HasPrefix("ansible-"+string(found.Version), toolset+".") {
			t.Fatalf("%s: got %+v, %v", toolset, found, err)
		}
		if _, err := os.Stat(found.Library + "/release.py"); err != nil || len(found.ActionPlugins) == 0 {
			t.Errorf("%s: got %+v, %v", toolset, found, err)
		}
	}
}

func TestABrokenConfigurationIsNamedWithoutItsText(t *testing.T) {
	home := onPath(t, "")
	t.Setenv("PATH", testenv.Bin(testenv.Newest))
	if err := os.WriteFile(home+"/ansible.cfg", []byte("token = hunter2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Find(t.Context()); err == nil || !strings.Contains(err.Error(), "ansible.cfg") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestNoAnsibleDiffersFromOneThatIsNotWaitedFor(t *testing.T) {
	onPath(t, "")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if found, err := Find(ended); !errors.Is(err, context.Canceled) || found.Program == "" {
		t.Errorf("got %+v, %v", found, err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := Find(t.Context()); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
