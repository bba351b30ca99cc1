package install

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheBareNameIsAnnouncedAndRemovedOnlyWithItsOwnInstall(t *testing.T) {
	o, _ := fixture(t)
	folder := filepath.Join(t.TempDir(), "plug[ins")
	o.Ansible.ConnectionPlugins = []string{folder}
	var said strings.Builder
	must(t, Install(t.Context(), o, &said))
	if !strings.Contains(said.String(), "Wrote "+folder+"/kubernetes.py") {
		t.Errorf("the file is not named in:\n%s", &said)
	}
	must(t, Uninstall(t.Context(), Options{Path: t.TempDir(), Ansible: o.Ansible}, io.Discard))
	if left := contents(t, folder); len(left) != 1 {
		t.Errorf("another path's uninstall left %v", left)
	}
	must(t, Uninstall(t.Context(), o, io.Discard))
	if left := contents(t, folder); len(left) != 0 {
		t.Errorf("uninstall left %v", left)
	}
}

func TestAUsersOwnKubernetesConnectionIsKept(t *testing.T) {
	o, _ := fixture(t)
	folder := t.TempDir()
	o.Ansible.ConnectionPlugins = []string{folder}
	write(t, folder+"/kubernetes.py", "mine")
	must(t, Install(t.Context(), o, io.Discard))
	must(t, Uninstall(t.Context(), o, io.Discard))
	if !startsWith(folder+"/kubernetes.py", []byte("mine")) {
		t.Errorf("the folder holds %v", contents(t, folder))
	}
}
