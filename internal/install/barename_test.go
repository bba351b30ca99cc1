package install

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheBareNameIsAnnouncedAndRemovedOnlyWithItsOwnInstall(t *testing.T) {
	o, _ := fixture(t)
	o.ConnectionPlugins = filepath.Join(t.TempDir(), "plugins")
	var said strings.Builder
	must(t, Install(t.Context(), o, &said))
	if !strings.Contains(said.String(), "Wrote "+bareNameFile(o.ConnectionPlugins)) {
		t.Errorf("the file is not named in:\n%s", &said)
	}
	must(t, Uninstall(t.Context(), Options{Path: t.TempDir(), ConnectionPlugins: o.ConnectionPlugins}, io.Discard))
	if left := contents(t, o.ConnectionPlugins); len(left) != 1 {
		t.Errorf("another path's uninstall left %v", left)
	}
	must(t, Uninstall(t.Context(), o, io.Discard))
	if left := contents(t, o.ConnectionPlugins); len(left) != 0 {
		t.Errorf("uninstall left %v", left)
	}
}

func TestAUsersOwnKubernetesConnectionIsKept(t *testing.T) {
	o, _ := fixture(t)
	o.ConnectionPlugins = t.TempDir()
	write(t, bareNameFile(o.ConnectionPlugins), "mine")
	must(t, Install(t.Context(), o, io.Discard))
	must(t, Uninstall(t.Context(), o, io.Discard))
	if !startsWith(bareNameFile(o.ConnectionPlugins), []byte("mine")) {
		t.Errorf("the folder holds %v", contents(t, o.ConnectionPlugins))
	}
}
