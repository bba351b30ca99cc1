package install

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestBareNameIsRemovedOnlyByItsOwnUninstall(t *testing.T) {
	o, _ := fixture(t)
	dir := filepath.Join(t.TempDir(), "plug[ins")
	o.Ansible.ConnectionPlugins = []string{dir}
	var output strings.Builder
	must(t, Install(t.Context(), o, &output))
	if !strings.Contains(output.String(), "Wrote "+dir+"/kubernetes.py") {
		t.Errorf("the file is not named in:\n%s", &output)
	}
	must(t, Uninstall(t.Context(), Options{Path: t.TempDir(), Ansible: o.Ansible}, io.Discard))
	if left := contents(t, dir); len(left) != 1 {
		t.Errorf("another path's uninstall left %v", left)
	}
	must(t, Uninstall(t.Context(), o, io.Discard))
	if left := contents(t, dir); len(left) != 0 {
		t.Errorf("uninstall left %v", left)
	}
}

func TestBareNameKeepsUsersOwnPlugin(t *testing.T) {
	o, _ := fixture(t)
	dir := t.TempDir()
	o.Ansible.ConnectionPlugins = []string{dir}
	write(t, dir+"/kubernetes.py", "mine")
	must(t, Install(t.Context(), o, io.Discard))
	must(t, Uninstall(t.Context(), o, io.Discard))
	if !fileHasPrefix(dir+"/kubernetes.py", []byte("mine")) {
		t.Errorf("the directory holds %v", contents(t, dir))
	}
}
