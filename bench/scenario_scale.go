package main

import "context"

var scaleUnchanged = scenario{
	name: "scale", title: "30 `k8s_scale` tasks that change nothing, each", unit: "ms", targetRatio: 20,
	measure: func(ctx context.Context, t trial) (float64, error) {
		// The last of the mixed kinds is a Deployment with no replicas.
		k, manifest := t.mixedObject(len(mixedKinds) - 1)
		name, err := t.create(ctx, k, manifest)
		if err != nil {
			return 0, err
		}
		took, err := t.run(ctx, playbook{ok: taskCount, changed: 0, tasks: numbered(`
- name: Scale %d
  kubernetes.core.k8s_scale: {api_version: apps/v1, kind: Deployment, name: `+name+`, namespace: "{{ ns }}", replicas: 0}`, taskCount)})
		return millisecondsEach(took, taskCount), err
	},
}
