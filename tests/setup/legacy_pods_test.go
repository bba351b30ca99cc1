//go:build integration && !nopods

package setup

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

func TestDropInOnAnsible29(t *testing.T) {
	t.Parallel()
	env := e2e.EmptyHome(t)
	binary := e2e.Installed(t).Binary
	ns := testcluster.Namespace(t)
	old := func(p e2e.Play) string {
		p.Ansible = testenv.Legacy
		p.Env = env
		return p.Pass(t)
	}
	e2e.WantText(t, old(e2e.Play{Command: []string{binary, "install", "--drop-in"}}), "Installing for Ansible 2.9.")
	old(e2e.Play{File: "../testdata/legacy/names.yml", Vars: map[string]any{"ns": ns}, Inventory: "localhost ansible_connection=local"})

	listing := []string{"ansible-inventory", "--graph"}
	for _, plugin := range []string{"k8s", "kubernetes.core.k8s"} {
		source := fmt.Sprintf("{plugin: %s, connections: [{name: by_%d, namespaces: [%s]}]}", plugin, len(listing), ns)
		listing = append(listing, "--inventory", e2e.TempFile(t, "k8s.yml", source))
	}
	e2e.WantText(t, old(e2e.Play{Command: listing}), "@by_2:", "@by_4:", "old_main")

	old(e2e.Play{Command: []string{binary, "uninstall"}})
	err := filepath.WalkDir(env["HOME"], func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("uninstall left %s", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
