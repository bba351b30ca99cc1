//go:build integration

package setup

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// collectionSource writes the source of a collection, and returns a directory that ansible-galaxy can install from.
func collectionSource(t *testing.T, namespace, name, dependencies string, files map[string]string) string {
	t.Helper()
	const galaxy = "{namespace: %s, name: %s, version: 6.0.0, readme: README.md, authors: [a], dependencies: {%s}}"
	dir := filepath.Dir(e2e.TempFile(t, "galaxy.yml", fmt.Sprintf(galaxy, namespace, name, dependencies)))
	for path, text := range files {
		testfaults.Must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), fs.ModePerm))
		testfaults.Must(t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
	}
	return dir
}

func TestDropInWithGalaxyInstalls(t *testing.T) {
	t.Parallel()
	project := t.TempDir()
	path := t.TempDir()
	env := map[string]string{"ANSIBLE_COLLECTIONS_PATH": path}
	galaxy := func(arguments ...string) {
		t.Helper()
		e2e.Play{Command: append([]string{"ansible-galaxy", "collection", "install", "--offline"}, arguments...), Env: env}.Pass(t)
	}
	install := e2e.Play{Command: []string{e2e.Installed(t).Binary, "install", "--drop-in"}, Env: env}
	install.Pass(t)

	galaxy("--upgrade", "kubernetes.core:>=5.0.0", collectionSource(t, "acme", "virt", `kubernetes.core: ">=6.6.0"`, map[string]string{
		"plugins/modules/vm.py": "from ansible_collections.kubernetes.core.plugins.module_utils.k8s import runner\n",
	}))
	found := runDoctor(t, project, env)
	found.wantStatuses(t, "kubernetes.core", "ok ok ok ok problem")
	found.wantText(t, "imports", "acme.virt imports kubernetes.core.plugins.module_utils.k8s", "install --force kubernetes.core")

	galaxy("--force", collectionSource(t, "kubernetes", "core", "", map[string]string{"plugins/module_utils/k8s.py": ""}))
	found = runDoctor(t, project, env)
	found.wantStatuses(t, "kubernetes.core", "problem")
	found.wantText(t, "kubernetes.core", "The original is back", "kubeplay install --drop-in --collections-path "+path)

	install.Pass(t)
	runDoctor(t, project, env).wantStatuses(t, "kubernetes.core", "ok ok ok ok ok")
}

func TestDropInWithWrapperCollections(t *testing.T) {
	t.Parallel()
	path := e2e.Installed(t).Collections + ":" + filepath.Join(testenv.Root(), "tests", "testdata", "wrappers")
	for _, ansible := range []string{testenv.Newest, testenv.Oldest} {
		e2e.Play{File: "../testdata/wrappers/play.yml", Ansible: ansible, Env: map[string]string{"ANSIBLE_COLLECTIONS_PATH": path}}.Pass(t)
	}
}

func TestRemovedModuleNamesItsSuccessor(t *testing.T) {
	t.Parallel()
	output := e2e.Play{Text: "- {hosts: localhost, tasks: [kubernetes.core.k8s_facts: {kind: Pod}]}"}.Fail(t)
	e2e.WantText(t, output, "kubernetes.core.k8s_info")
}
