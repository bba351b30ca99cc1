//go:build integration && !nopods

package tests

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

func TestTheDropInWorksOnAnsible29FromAnEmptyHome(t *testing.T) {
	t.Parallel()
	env := emptyHome(t)
	program := installed(t).Binary
	ns := testcluster.Namespace(t)
	old := func(p play) string {
		p.Ansible = testenv.Legacy
		p.Env = env
		return p.pass(t)
	}
	wantText(t, old(play{Command: []string{program, "install", "--drop-in"}}), "Installing for Ansible 2.9.")
	old(play{File: "testdata/legacy/names.yml", Vars: map[string]any{"ns": ns}, Inventory: "localhost ansible_connection=local"})

	listing := []string{"ansible-inventory", "--graph"}
	for _, plugin := range []string{"k8s", "kubernetes.core.k8s"} {
		source := fmt.Sprintf("{plugin: %s, connections: [{name: by_%d, namespaces: [%s]}]}", plugin, len(listing), ns)
		listing = append(listing, "--inventory", tempFile(t, "k8s.yml", source))
	}
	wantText(t, old(play{Command: listing}), "@by_2:", "@by_4:", "old_main")

	old(play{Command: []string{program, "uninstall"}})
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
