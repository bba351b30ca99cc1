package install

import (
	"io"
	"path/filepath"
	"testing"

	"kubeplay/internal/setup/controller"
)

func TestInstallLayoutByAnsibleVersion(t *testing.T) {
	for version, want := range map[controller.Version]bool{"2.9.27": true, "2.12.10": true, "2.13.0": false, "": false} {
		o, target := fixture(t)
		o.Ansible = controller.Ansible{Version: version, ActionPlugins: []string{t.TempDir()}}
		must(t, Install(t.Context(), o, io.Discard))

		hasBareAction := fileHasPrefix(filepath.Join(o.Ansible.ActionPlugins[0], "k8s.py"), target.bareNameHeader())
		if IsLegacy(target.installed(core)) != want || IsLegacy(target.installed(incumbent)) != want || hasBareAction != want {
			t.Errorf("%q: want legacy=%t, got a bare action=%t and %v", version, want, hasBareAction, contents(t, o.Path))
		}
	}
}
