package install

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestInstallLeavesWheelAlone(t *testing.T) {
	o, tree := fixture(t)
	write(t, filepath.Join(o.Path, "kubeplay-1.0.0.dist-info", "RECORD"), "")
	write(t, filepath.Join(tree.installed(core), "BUILD_ID"), "abc")
	before := contents(t, o.Path)
	err := Install(t.Context(), o, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "pip has installed kubeplay in "+o.Path) {
		t.Errorf("got %v", err)
	}
	wantContents(t, o.Path, before)
}
