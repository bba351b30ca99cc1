package controller

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAssumeFirstCollectionsPath(t *testing.T) {
	type pairs = map[string]string
	const configured = "[defaults]\ncollections_path = configured:second ; a comment\n"
	for name, c := range map[string]struct {
		env, files    pairs
		worldWritable bool
		version       Version
		want          string
	}{
		"nothing set": {want: "home/.ansible/collections"},
		"the variable": {
			env:   pairs{"ANSIBLE_COLLECTIONS_PATH": "~/a:/b"},
			files: pairs{"work/ansible.cfg": configured},
			want:  "home/a",
		},
		"the working directory": {
			env:   pairs{"ANSIBLE_HOME": "/h"},
			files: pairs{"work/ansible.cfg": configured},
			want:  "work/configured",
		},
		"an unsafe directory": {
			files:         pairs{"work/ansible.cfg": configured},
			worldWritable: true,
			want:          "home/.ansible/collections",
		},
		"the user's file": {files: pairs{"home/.ansible.cfg": configured}, want: "home/configured"},
		"a named directory": {
			env:   pairs{"ANSIBLE_CONFIG": "../etc"},
			files: pairs{"etc/ansible.cfg": configured},
			want:  "etc/configured",
		},
		"only one file":    {files: pairs{"work/ansible.cfg": "", "home/.ansible.cfg": configured}, want: "home/.ansible/collections"},
		"ANSIBLE_HOME":     {env: pairs{"ANSIBLE_HOME": "$HOME/h"}, want: "home/h/collections"},
		"home in the file": {files: pairs{"home/.ansible.cfg": "[defaults]\nHOME: {{CWD}}/h\n"}, want: "work/h/collections"},
		"2.9's variable": {
			version: "2.9",
			env:     pairs{"ANSIBLE_COLLECTIONS_PATH": "~/a", "ANSIBLE_COLLECTIONS_PATHS": "~/b"},
			want:    "home/b",
		},
		"no home on 2.9": {version: "2.9", env: pairs{"ANSIBLE_HOME": "/h"}, want: "home/.ansible/collections"},
		"a parent":       {files: pairs{"work/ansible.cfg": "[defaults]\nhome = ~/../h\n"}, want: "h/collections"},
	} {
		t.Run(name, func(t *testing.T) {
			root := isolate(t)
			for key, value := range c.env {
				t.Setenv(key, value)
			}
			for file, text := range c.files {
				write(t, filepath.Join(root, file), text)
			}
			if c.worldWritable {
				must(t, os.Chmod(".", 0o777))
			}
			got, err := Assume(c.version)
			must(t, err)
			if want := filepath.Join(root, c.want); got.CollectionsPaths[0] != want {
				t.Errorf("got %q, want %q first", got.CollectionsPaths, want)
			}
		})
	}
}

func TestAssumeReportsBrokenConfig(t *testing.T) {
	isolate(t)
	write(t, "ansible.cfg", "[defaults\n")
	if _, err := Assume(""); err == nil || !strings.Contains(err.Error(), "work/ansible.cfg") {
		t.Errorf("got %v", err)
	}
}

// isolate gives the test an empty home and working directory and clears Ansible's variables. It returns the parent of both.
func isolate(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	// An empty file of the user's keeps /etc/ansible/ansible.cfg out of the test.
	write(t, root+"/home/.ansible.cfg", "")
	must(t, os.Mkdir(root+"/work", 0o755))
	t.Chdir(root + "/work")
	t.Setenv("HOME", root+"/home")
	for _, key := range []string{"ANSIBLE_COLLECTIONS_PATH", "ANSIBLE_COLLECTIONS_PATHS", "ANSIBLE_CONFIG", "ANSIBLE_HOME"} {
		t.Setenv(key, "")
	}
	return root
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}
