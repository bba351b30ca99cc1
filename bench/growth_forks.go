package main

import "context"

const tasksPerFork = 10

var moreForks = growth{
	name: "grow-forks", baseline: 5,
	metrics: []metric{{"5 and 50 forks, each with 10 tasks", "s", linear}},
	measure: func(ctx context.Context, t trial, size int) ([]float64, error) {
		took, err := t.run(ctx, playbook{forks: size, ok: tasksPerFork, changed: tasksPerFork, tasks: numbered(`
- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "{{ inventory_hostname }}-%d", namespace: "{{ ns }}", labels: {bench: forks}}
      data: {colour: blue}`, tasksPerFork)})
		if err != nil {
			return nil, err
		}
		return []float64{took.Seconds()}, t.verifyObjectCount(ctx, size*tasksPerFork)
	},
}
