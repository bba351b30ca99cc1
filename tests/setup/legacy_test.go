//go:build integration

package setup

import (
	"os"
	"path/filepath"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
)

// importEveryPlugin is a Python script that imports each installed plugin. Unlike compiling, importing also evaluates
// annotations, and finds what is missing from the standard library or from Ansible.
const importEveryPlugin = `
import importlib, pathlib, sys
import ansible.plugins.loader
root = pathlib.Path.home() / ".ansible/collections"
for path in root.glob("ansible_collections/*/*/plugins/**/*.py"):
    importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts).replace(".__init__", ""))
    print(path.name)
print("imported on %d.%d" % sys.version_info[:2])`

func TestLegacyInstallLoadsOnPython36AndFailsOnNewerAnsible(t *testing.T) {
	t.Parallel()
	env := e2e.EmptyHome(t)
	binary := e2e.Installed(t).Binary
	install := []string{binary, "install", "--drop-in"}
	output := e2e.Play{Command: install, Args: []string{"--ansible-version", "2.9"}, Env: env}.Pass(t)
	e2e.WantText(t, output, "Installing for Ansible 2.9\n")

	output = e2e.Play{Command: []string{"python", "-c", importEveryPlugin}, Ansible: testenv.Legacy, Env: env}.Pass(t)
	e2e.WantText(t, output, "templates.py", "imported on 3.6")

	task := e2e.Play{Env: env, Text: `
- hosts: localhost
  gather_facts: false
  module_defaults: {group/k8s: {namespace: "{{ ns }}"}}
  tasks:
    - {k8s: {kind: ConfigMap, name: a}, ignore_errors: true}
    - {kubernetes.core.k8s: {kind: ConfigMap, name: b}, ignore_errors: true}
    - {kubeplay.core.k8s: {kind: ConfigMap, name: c, namespace: "{{ ns }}"}, ignore_errors: true}`}
	e2e.WantText(t, task.Pass(t), "Run 'kubeplay install' again", "changed=0 ", "ignored=3 ")

	e2e.WantText(t, e2e.Play{Command: install[:2], Env: env}.Pass(t), "Installing for Ansible 2.20", "Removed")
	e2e.WantText(t, task.Pass(t), "changed=3 ", "ignored=0 ")
}

func TestInstallAnsibleVersion(t *testing.T) {
	t.Parallel()
	env := e2e.EmptyHome(t)
	binary := e2e.Installed(t).Binary
	env["PATH"] = t.TempDir()
	causes := map[string]string{"2.8": "needs Ansible 2.9 or later", "13.4": "ansible --version", "": "ansible --version"}
	for version, cause := range causes {
		e2e.WantText(t, e2e.Play{Command: []string{binary, "install", "--ansible-version", version}, Env: env}.Fail(t), cause)
	}
	if left, _ := os.ReadDir(env["HOME"]); len(left) > 0 {
		t.Errorf("a rejected install left %v", left)
	}
	e2e.WantText(t, e2e.Play{Command: []string{binary, "install"}, Env: env}.Pass(t), "Found no working Ansible", "--ansible-version")

	// Ansible 2.9 now has another collections path than the one that the install assumed.
	delete(env, "PATH")
	env["ANSIBLE_COLLECTIONS_PATHS"] = t.TempDir()
	output := e2e.Play{Command: []string{binary, "uninstall"}, Ansible: testenv.Legacy, Env: env}.Pass(t)
	e2e.WantText(t, output, "Removed "+filepath.Join(env["HOME"], ".ansible"))
}

func TestDropInWithCollectionThatImportsIncumbent(t *testing.T) {
	t.Parallel()
	for _, place := range []string{".ansible/collections", "site-packages"} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			env := e2e.EmptyHome(t)
			env["PYTHONPATH"] = filepath.Join(env["HOME"], "site-packages")
			collections := filepath.Join(env["HOME"], place, "ansible_collections")
			if err := os.CopyFS(collections, os.DirFS("../testdata/legacy/borrowing")); err != nil {
				t.Fatal(err)
			}
			e2e.Play{Command: []string{e2e.Installed(t).Binary, "install", "--drop-in"}, Env: env}.Pass(t)
			e2e.WantText(t, e2e.Play{Env: env, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - example.machines.machine:
      register: machine
      failed_when: machine.said != 'from module_utils' or lookup('example.machines.machine') != 'from doc_fragments'
    - kubernetes.core.k8s: {kind: ConfigMap, name: ours, namespace: "{{ ns }}"}`}.Pass(t), "ok=2 ", "changed=1 ")
		})
	}
}
