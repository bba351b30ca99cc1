package testenv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestEnvironInheritsNoUserSettings(t *testing.T) {
	for _, name := range []string{
		"K8S_AUTH_HOST", "KUBERNETES_SERVICE_HOST", "ANSIBLE_INVENTORY", "ANSIBLE_CONFIG", "KUBECONFIG", "HOME", "PYTHONPATH",
	} {
		t.Setenv(name, "the-users-own")
	}
	environ := Ansible{
		Toolset:    Newest,
		Home:       "/empty",
		Kubeconfig: "/throwaway",
		Env:        map[string]string{"ADDED": "1", "LC_ALL": ""},
	}.Environ()

	if all := strings.Join(environ, "\n"); strings.Contains(all, "the-users-own") || strings.Contains(all, "LC_ALL") {
		t.Errorf("an inherited or removed variable is in:\n%s", all)
	}
	for _, want := range []string{"HOME=/empty", "KUBECONFIG=/throwaway", "ADDED=1"} {
		if !slices.Contains(environ, want) {
			t.Errorf("%s is missing from %q", want, environ)
		}
	}
}

func TestFindPlaybooksReadsHeaders(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"a/all.yml":           {Data: []byte("---\n# About it.\n# needs: pods\n# alone\n\n# smoke\n- hosts: localhost\n")},
		"a/files/object.yml":  {},
		"a/notes.txt":         {},
		"plain.yml":           {Data: []byte("- hosts: localhost\n# alone\n")},
		"roles/r/meta/in.yml": {},
	})
	if err != nil {
		t.Fatal(err)
	}

	got, err := findPlaybooks(dir)
	if err != nil {
		t.Fatal(err)
	}
	want := []Playbook{
		{Name: "a/all", Path: filepath.Join(dir, "a/all.yml"), NeedsPods: true, Alone: true, Smoke: true},
		{Name: "plain", Path: filepath.Join(dir, "plain.yml")},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFindPlaybooksRejectsUnknownNeed(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"typo.yml": {Data: []byte("# needs: pod\n")}}); err != nil {
		t.Fatal(err)
	}
	if _, err := findPlaybooks(dir); err == nil || !strings.Contains(err.Error(), "typo.yml") {
		t.Errorf("got %v, want an error that names the file", err)
	}
}
