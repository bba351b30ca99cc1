//go:build integration

package tests

import (
	"os"
	"path/filepath"
	"testing"

	"kubeplay/tests/rig/testenv"
)

// emptyHome gives the variables of a user who has set no collections path.
func emptyHome(t *testing.T) map[string]string {
	t.Helper()
	return map[string]string{"HOME": t.TempDir(), "ANSIBLE_COLLECTIONS_PATH": ""}
}

// Importing also evaluates annotations and finds what Python's library or Ansible's lacks, which compiling would not.
const importEveryPlugin = `
import importlib, pathlib, sys
import ansible.plugins.loader
root = pathlib.Path.home() / ".ansible/collections"
for path in root.glob("ansible_collections/*/*/plugins/**/*.py"):
    importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts).replace(".__init__", ""))
    print(path.name)
print("imported on %d.%d" % sys.version_info[:2])`

func TestEveryPluginLoadsOnPython36AndANewerAnsibleAsksForANewInstall(t *testing.T) {
	t.Parallel()
	env := emptyHome(t)
	program := installed(t).Binary
	install := []string{program, "install", "--drop-in"}
	wantText(t, play{Command: install, Args: []string{"--ansible-version", "2.9"}, Env: env}.pass(t), "Installing for Ansible 2.9\n")

	output := play{Command: []string{"python", "-c", importEveryPlugin}, Ansible: testenv.Legacy, Env: env}.pass(t)
	wantText(t, output, "templates.py", "imported on 3.6")

	task := play{Env: env, Text: `
- hosts: localhost
  gather_facts: false
  module_defaults: {group/k8s: {namespace: "{{ ns }}"}}
  tasks:
    - {k8s: {kind: ConfigMap, name: a}, ignore_errors: true}
    - {kubernetes.core.k8s: {kind: ConfigMap, name: b}, ignore_errors: true}
    - {kubeplay.core.k8s: {kind: ConfigMap, name: c, namespace: "{{ ns }}"}, ignore_errors: true}`}
	wantText(t, task.pass(t), "Run 'kubeplay install' again", "changed=0 ", "ignored=3 ")

	wantText(t, play{Command: install[:2], Env: env}.pass(t), "Installing for Ansible 2.20", "Removed")
	wantText(t, task.pass(t), "changed=3 ", "ignored=0 ")
}

func TestInstallSaysWhichAnsibleItIsFor(t *testing.T) {
	t.Parallel()
	env := emptyHome(t)
	program := installed(t).Binary
	env["PATH"] = t.TempDir()
	for version, cause := range map[string]string{"2.8": "needs Ansible 2.9 or later", "13.4": "ansible --version", "": "ansible --version"} {
		wantText(t, play{Command: []string{program, "install", "--ansible-version", version}, Env: env}.fail(t), cause)
	}
	if left, _ := os.ReadDir(env["HOME"]); len(left) > 0 {
		t.Errorf("a refused install left %v", left)
	}
	wantText(t, play{Command: []string{program, "install"}, Env: env}.pass(t), "Found no working Ansible", "--ansible-version")

	// Ansible 2.9 is told of another path than the one that the install assumed.
	delete(env, "PATH")
	env["ANSIBLE_COLLECTIONS_PATHS"] = t.TempDir()
	output := play{Command: []string{program, "uninstall"}, Ansible: testenv.Legacy, Env: env}.pass(t)
	wantText(t, output, "Removed "+filepath.Join(env["HOME"], ".ansible"))
}

func TestACollectionThatImportsTheIncumbentWorksBesideTheDropIn(t *testing.T) {
	t.Parallel()
	for _, place := range []string{".ansible/collections", "site-packages"} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			env := emptyHome(t)
			env["PYTHONPATH"] = filepath.Join(env["HOME"], "site-packages")
			if err := os.CopyFS(filepath.Join(env["HOME"], place, "ansible_collections"), os.DirFS("testdata/legacy/borrowing")); err != nil {
				t.Fatal(err)
			}
			play{Command: []string{installed(t).Binary, "install", "--drop-in"}, Env: env}.pass(t)
			wantText(t, play{Env: env, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - example.machines.machine:
      register: machine
      failed_when: machine.said != 'from module_utils' or lookup('example.machines.machine') != 'from doc_fragments'
    - kubernetes.core.k8s: {kind: ConfigMap, name: ours, namespace: "{{ ns }}"}`}.pass(t), "ok=2 ", "changed=1 ")
		})
	}
}
