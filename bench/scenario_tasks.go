package main

import "context"

const taskCount = 30

var creatingTasks = numbered(`
- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings-%d, namespace: "{{ ns }}", labels: {bench: single}}
      data: {colour: blue}`, taskCount)

var singleTasks = scenario{
	name: "tasks", title: "30 tasks of one object, each", unit: "ms", targetRatio: 30, targetOverMitogen: 5,
	measure: func(ctx context.Context, t trial) (float64, error) {
		took, err := t.run(ctx, playbook{ok: taskCount, changed: taskCount, tasks: creatingTasks})
		if err != nil {
			return 0, err
		}
		return millisecondsEach(took, taskCount), t.verifyObjectCount(ctx, taskCount)
	},
}
