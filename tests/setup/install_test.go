//go:build integration

package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
)

// taskWithDefaults is a task that names no namespace, so its object lands in ns only if module_defaults reach it.
// It takes the key of the defaults, the module, the collections keyword and a number for the object.
const taskWithDefaults = `
    - module_defaults: {%[1]s: {namespace: "{{ ns }}"}}
      collections: [%[3]s]
      block:
        - %[2]s: {kind: ConfigMap, name: c%[4]d}
          register: made
          failed_when: made is not changed or made.result.metadata.namespace != ns`

func TestModuleDefaultsApplyUnderEveryName(t *testing.T) {
	t.Parallel()
	cases := []struct{ defaults, module, collections string }{
		{"group/kubernetes.core.k8s", "kubernetes.core.k8s", ""},
		{"group/kubernetes.core.k8s", "k8s", ""},
		{"group/kubernetes.core.k8s", "kubeplay.core.k8s", ""},
		{"group/community.kubernetes.k8s", "community.kubernetes.k8s", ""},
		{"group/k8s", "k8s", ""},
		{"group/k8s", "kubernetes.core.k8s", ""},
		{"group/kubeplay.core.k8s", "kubeplay.core.k8s", ""},
		{"kubernetes.core.k8s", "kubernetes.core.k8s", ""},
		{"community.kubernetes.k8s", "community.kubernetes.k8s", ""},
		{"k8s", "k8s", ""},
		{"kubernetes.core.k8s", "k8s", "kubernetes.core"},
		{"k8s", "k8s", "community.kubernetes"},
		{"kubernetes.core.k8s", "kubeplay.core.k8s", ""},
		{"kubernetes.core.k8s", "community.kubernetes.k8s", ""},
		{"kubeplay.core.k8s", "k8s", ""},
		{"group/kubeplay.core.k8s", "kubernetes.core.k8s", ""},
		{"group/kubernetes.core.k8s", "community.kubernetes.k8s", ""},
		{"group/kubernetes.core.k8s", "redhat.openshift.k8s", ""},
		{"community.okd.k8s", "redhat.openshift.k8s", ""},
	}
	var text strings.Builder
	text.WriteString("- hosts: localhost\n  gather_facts: false\n  tasks:")
	for i, c := range cases {
		fmt.Fprintf(&text, taskWithDefaults, c.defaults, c.module, c.collections, i)
	}
	text.WriteString(`
    - k8s_info: {kind: ServiceAccount, name: default}
      module_defaults: {group/k8s: {namespace: "{{ ns }}"}}
      register: found
      failed_when: found.resources | map(attribute='metadata.namespace') | list != [ns]
    - name: Another name's defaults override a group's, and the task overrides both
      module_defaults:
        group/kubernetes.core.k8s: {namespace: "{{ ns }}", name: by-group}
        kubeplay.core.k8s_info: {name: default, context: "{{ omit }}"}
      block:
        - kubernetes.core.k8s_info: {kind: ServiceAccount}
          register: found
          failed_when: found.resources | length != 1
        - kubernetes.core.k8s_info: {kind: ServiceAccount, name: by-group}
          register: found
          failed_when: found.resources != []
        - name: An inner scope replaces an outer one's entry, under any name
          kubernetes.core.k8s_info: {kind: ServiceAccount}
          module_defaults: {community.kubernetes.k8s_info: {}}
          register: found
          failed_when: found.resources != []`)

	for _, ansible := range []string{testenv.Newest, testenv.Oldest} {
		t.Run(ansible, func(t *testing.T) {
			t.Parallel()
			output := e2e.Play{Text: text.String(), Ansible: ansible}.Pass(t)
			e2e.WantText(t, output, fmt.Sprintf("changed=%d ", len(cases)))
			e2e.WantNoText(t, output, "WARNING")
		})
	}
}

func TestInstallReplacesIncumbentAndUninstallRestoresIt(t *testing.T) {
	t.Parallel()
	config := e2e.TempFile(t, "ansible.cfg", "[defaults]\ncollections_path = first:second\n")
	theirs := filepath.Join(filepath.Dir(config), "first", "ansible_collections", "kubernetes", "core", "MANIFEST.json")
	if err := os.MkdirAll(filepath.Dir(theirs), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(e2e.TempFile(t, "MANIFEST.json", "theirs"), theirs); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"ANSIBLE_CONFIG": config, "ANSIBLE_COLLECTIONS_PATH": ""}
	binary := e2e.Installed(t).Binary

	e2e.WantText(t, e2e.Play{Command: []string{binary, "install", "--drop-in"}, Env: env}.Pass(t), "Moved the kubernetes.core")

	// The second task runs after an install has replaced the binary under the live engine.
	output := e2e.Play{Env: env, Vars: map[string]any{"binary": binary}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, name: before, namespace: "{{ ns }}"}
    - ansible.builtin.command: {argv: ["{{ binary }}", install, --drop-in]}
    - kubernetes.core.k8s: {kind: ConfigMap, name: after, namespace: "{{ ns }}"}`}.Pass(t)
	e2e.WantText(t, output, "changed=3 ")

	e2e.WantText(t, e2e.Play{Command: []string{binary, "uninstall"}, Env: env}.Pass(t), "Put the earlier kubernetes.core back")
	if text, err := os.ReadFile(theirs); string(text) != "theirs" {
		t.Errorf("the incumbent's file holds %q: %v", text, err)
	}
}

func TestInstallExplainsBadPath(t *testing.T) {
	t.Parallel()
	binary := e2e.Installed(t).Binary
	file := e2e.TempFile(t, "file", "")
	for path, cause := range map[string]string{"": "is empty", file: "not a directory"} {
		for _, command := range []string{"install", "uninstall"} {
			e2e.WantText(t, e2e.Play{Command: []string{binary, command, "--collections-path", path}}.Fail(t), cause, "--collections-path")
		}
	}
}
