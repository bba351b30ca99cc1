package main

import "context"

var execTrue = scenario{
	name: "exec", title: "`k8s_exec` of `true`, each", unit: "ms", targetRatio: 10,
	measure: func(ctx context.Context, t trial) (float64, error) {
		if err := t.startPod(ctx, "busybox"); err != nil {
			return 0, err
		}
		took, err := t.run(ctx, playbook{ok: taskCount, changed: taskCount, tasks: numbered(`
- name: Run %d
  kubernetes.core.k8s_exec: {namespace: "{{ ns }}", pod: box, command: "true"}`, taskCount)})
		return millisecondsEach(took, taskCount), err
	},
}
