package main

import "context"

var lookups = scenario{
	name: "lookup", title: "30 tasks with a `k8s` lookup, each", unit: "ms", targetRatio: 13,
	measure: func(ctx context.Context, t trial) (float64, error) {
		took, err := t.run(ctx, playbook{ok: taskCount, tasks: numbered(`
- name: Lookup %d
  ansible.builtin.assert:
    that: query('kubernetes.core.k8s', kind='Namespace', resource_name=ns)[0].metadata.name == ns
    quiet: true`, taskCount)})
		return millisecondsEach(took, taskCount), err
	},
}
