package main

import "context"

const tasksOfEachFork = 10

var moreForks = growth{
	name: "grow-forks", usual: 5,
	gauges: []gauge{{"5 and 50 forks, each with 10 tasks", "s", linear}},
	measure: func(ctx context.Context, t trial, size int) ([]float64, error) {
		took, err := t.run(ctx, playbook{forks: size, ok: tasksOfEachFork, changed: tasksOfEachFork, tasks: numbered(`
- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "{{ inventory_hostname }}-%d", namespace: "{{ ns }}", labels: {bench: forks}}
      data: {colour: blue}`, tasksOfEachFork)})
		if err != nil {
			return nil, err
		}
		return []float64{took.Seconds()}, t.wantObjects(ctx, size*tasksOfEachFork)
	},
}
