package main

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
)

func TestPlaybookDirectories(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir("plays", 0o700), os.WriteFile("plays/site.yml", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ arguments, want []string }{
		"a playbook":              {[]string{"--check", "plays/site.yml"}, []string{"plays"}},
		"a file that is missing":  {[]string{"other/site.yml"}, []string{"."}},
		"a flag with its value":   {[]string{"--playbook-dir=a"}, []string{"a"}},
		"a flag before its value": {[]string{"--playbook-dir", "b", "plays/site.yml"}, []string{"b", "plays"}},
	} {
		if got := playbookDirectories(c.arguments); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSupervise(t *testing.T) {
	for script, want := range map[string]error{
		"true":          nil,
		"exit 3":        exitError{code: 3},
		"kill -KILL $$": exitError{code: 137, signal: syscall.SIGKILL},
	} {
		if got := supervise(exec.CommandContext(t.Context(), "sh", "-c", script)); !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", script, got, want)
		}
	}
}
