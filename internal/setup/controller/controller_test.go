package controller

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakeAnsible makes a shell script the only ansible-playbook, in an empty home.
func fakeAnsible(t *testing.T, script string) (home string) {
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

func TestFindDistinguishesMissingFromCancelled(t *testing.T) {
	fakeAnsible(t, "")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if found, err := Find(cancelled); !errors.Is(err, context.Canceled) || found.Executable == "" {
		t.Errorf("got %+v, %v", found, err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := Find(t.Context()); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestSummarizeStderr(t *testing.T) {
	for name, c := range map[string]struct{ stderr, want string }{
		"no exception":       {"\nERROR: bad locale\nmore\n", "ERROR: bad locale"},
		"the last exception": {"KeyError: first\nTraceback:\nansible.errors.AnsibleError: second\n", "second"},
		"a quoted config":    {"configparser.ParsingError: no section\n'token = hunter2'\n", "no section"},
	} {
		if got := summarizeStderr(c.stderr); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestShebangPython(t *testing.T) {
	for script, want := range map[string]string{
		"#!/usr/bin/python3.11 -s\n":     "/usr/bin/python3.11 -s",
		"#! /usr/bin/env python3\n":      "/usr/bin/env python3",
		"#!/opt/python/bin/sh\npython\n": "",
		"python3\n":                      "",
	} {
		path := filepath.Join(t.TempDir(), "ansible-playbook")
		write(t, path, script)
		if got := strings.Join(shebangPython(path), " "); got != want {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}
