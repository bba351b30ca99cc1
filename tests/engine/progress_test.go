//go:build integration && !nopods

package engine

import (
	"path/filepath"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
)

// The hosts wait concurrently. Those that print progress never get ready, and are stopped when the test ends.
func TestProgressShowsUnlessNoLog(t *testing.T) {
	t.Parallel()
	run := e2e.Play{Inventory: "shown\nhelm\nsilent\ncustom\n[all:vars]\nansible_connection=local\n", Text: `
- hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - kubeplay.core.k8s:
        namespace: "{{ ns }}"
        definition:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: "{{ inventory_hostname }}"}
          spec:
            selector: {matchLabels: {app: "{{ inventory_hostname }}"}}
            template:
              metadata: {labels: {app: "{{ inventory_hostname }}"}}
              spec: {containers: [{name: main, image: "registry.test/missing:1", imagePullPolicy: Never}]}
        wait_for: [ready]
      when: inventory_hostname == 'shown'
    - kubeplay.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: "{{ chart }}", values: {image: missing}, wait: true}
      when: inventory_hostname == 'helm'
    - kubeplay.core.k8s_info: {kind: Secret, namespace: "{{ ns }}", name: unspoken, wait_for: [create], wait_timeout: 5}
      no_log: true
      ignore_errors: true
      when: inventory_hostname == 'silent'
    - kubeplay.core.k8s:
        definition:
          - apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: "mutes.{{ ns }}.example"}
            spec:
              group: "{{ ns }}.example"
              scope: Namespaced
              names: {kind: Mute, plural: mutes}
              versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
          - {apiVersion: "{{ ns }}.example/v1", kind: Mute, metadata: {name: new, namespace: "{{ ns }}"}}
        wait_for: [ready]
      register: mute
      failed_when: mute is failed or mute.result.results[1].duration not in range(5, 30)
      when: inventory_hostname == 'custom'
    - kubeplay.core.k8s:
        {kind: CustomResourceDefinition, api_version: apiextensions.k8s.io/v1, name: "mutes.{{ ns }}.example", state: absent}
      when: inventory_hostname == 'custom'
    - debug: {msg: "{{ inventory_hostname }} has ended"}
`, Vars: map[string]any{"chart": filepath.Join(testenv.Root(), "tests/playbooks/helm/files/slow")}}.Start(t)
	for _, text := range []string{
		"Deployment shown: 0 of 1 ready; shown-", "ErrImageNeverPull", " web: 0 of 1 ", "silent has ended", "custom has ended",
	} {
		run.Await(t, text)
	}
	e2e.WantNoText(t, run.Output(), "Secret unspoken: nothing found yet")
}
