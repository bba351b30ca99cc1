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

// collectionSource writes a collection that ansible-galaxy can install from its folder.
func collectionSource(t *testing.T, namespace, name, dependencies string, files map[string]string) string {
	t.Helper()
	const galaxy = "{namespace: %s, name: %s, version: 6.0.0, readme: README.md, authors: [a], dependencies: {%s}}"
	folder := filepath.Dir(e2e.TempFile(t, "galaxy.yml", fmt.Sprintf(galaxy, namespace, name, dependencies)))
	for path, text := range files {
		testfaults.Must(t, os.MkdirAll(filepath.Join(folder, filepath.Dir(path)), fs.ModePerm))
		testfaults.Must(t, os.WriteFile(filepath.Join(folder, path), []byte(text), 0o600))
	}
	return folder
}

func TestGalaxyWorksBesideTheDropInAndTheDoctorSaysWhatItDid(t *testing.T) {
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
	found := examine(t, project, env)
	found.want(t, "kubernetes.core", "ok ok ok ok problem")
	found.says(t, "imports", "acme.virt imports kubernetes.core.plugins.module_utils.k8s", "install --force kubernetes.core")

	galaxy("--force", collectionSource(t, "kubernetes", "core", "", map[string]string{"plugins/module_utils/k8s.py": ""}))
	found = examine(t, project, env)
	found.want(t, "kubernetes.core", "problem")
	found.says(t, "kubernetes.core", "The original is back", "kubeplay install --drop-in --collections-path "+path)

	install.Pass(t)
	examine(t, project, env).want(t, "kubernetes.core", "ok ok ok ok ok")
}

func TestCollectionsThatWrapOursKeepWorking(t *testing.T) {
	t.Parallel()
	path := e2e.Installed(t).Collections + ":" + filepath.Join(testenv.Root(), "tests", "testdata", "wrappers")
	for _, ansible := range []string{testenv.Newest, testenv.Oldest} {
		e2e.Play{File: "../testdata/wrappers/play.yml", Ansible: ansible, Env: map[string]string{"ANSIBLE_COLLECTIONS_PATH": path}}.Pass(t)
	}
}

func TestARemovedModulePointsToItsSuccessor(t *testing.T) {
	t.Parallel()
	output := e2e.Play{Text: "- {hosts: localhost, tasks: [kubernetes.core.k8s_facts: {kind: Pod}]}"}.Fail(t)
	e2e.WantText(t, output, "kubernetes.core.k8s_info")
}
