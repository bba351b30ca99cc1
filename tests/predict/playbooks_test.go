//go:build integration

package predict

import (
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

// TestCheckAgreesWithRealRun runs playbooks whose assertions must hold both with --check and without.
func TestCheckAgreesWithRealRun(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"objects", "crds", "server", "keywords"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play := e2e.Play{File: "testdata/" + name + ".yml", Vars: map[string]any{"ns": testcluster.Namespace(t)}}
			preview := play
			preview.Args = []string{"--check"}
			preview.Race = true
			preview.Pass(t)
			play.Pass(t)
		})
	}
}

func TestCheckModeKeywordsOnAnsible29(t *testing.T) {
	t.Parallel()
	play := e2e.Play{File: "testdata/keywords.yml", Ansible: testenv.Legacy, Env: e2e.EmptyHome(t), Args: []string{"--check"}}
	play.Command = append([]string{e2e.Installed(t).Binary, "with", "--"}, play.PlaybookCommand(t)...)
	play.Pass(t)
}

func TestCheckOfWhatCannotBePredicted(t *testing.T) {
	t.Parallel()
	e2e.Play{File: "testdata/unknown.yml", Args: []string{"--check"}}.Pass(t)
}

func TestCheckAsUserWithFewPermissions(t *testing.T) {
	t.Parallel()
	e2e.Play{File: "testdata/permissions.yml", Args: []string{"--check"}}.Pass(t)
}

func TestCheckModeTasksOfRealRunPredictNothing(t *testing.T) {
	t.Parallel()
	e2e.Play{Text: `
- hosts: localhost
  gather_facts: false
  check_mode: true
  tasks:
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}-new"}
    - kubernetes.core.k8s: {kind: ConfigMap, name: web, namespace: "{{ ns }}-new"}
      register: second
      failed_when: "'not found' not in second.msg"
`}.Pass(t)
}

// TestCheckOnForksCreatesOnce has several hosts write one object at the same time. As in a real run, only one creates it.
func TestCheckOnForksCreatesOnce(t *testing.T) {
	t.Parallel()
	e2e.Play{Inventory: "host-[1:4] ansible_connection=local", Args: []string{"--check"}, Text: `
- hosts: all
  gather_facts: false
  environment: {WHO: "{{ inventory_hostname }}"}
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, name: shared, namespace: "{{ ns }}", definition: {data: "{{ {inventory_hostname: 'here'} }}"}}
      register: written
    - ansible.builtin.assert:
        that:
          - actions | sort == ['create', 'update', 'update', 'update']
          - lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='shared').data | length == 4
      vars:
        actions: "{{ groups.all | map('extract', hostvars, ['written', 'changes', 0, 'action']) }}"
      run_once: true
`}.Pass(t)
}
