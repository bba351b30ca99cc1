package main

import "context"

var newObjects = scenario{
	name: "new", title: "The same, all new, with `parallel: true`", unit: "s", targetRatio: 10, delayed: true,
	measure: func(ctx context.Context, t trial) (float64, error) {
		option := ""
		if t.isKubeplay() {
			option = "parallel: true"
		}
		task, err := t.mixedTask(option)
		if err != nil {
			return 0, err
		}
		took, err := t.run(ctx, playbook{tasks: task, ok: 1, changed: 1})
		if err != nil {
			return 0, err
		}
		if err := t.waitForDeployments(ctx); err != nil {
			return 0, err
		}
		return took.Seconds(), t.verifyObjectCount(ctx, mixedCount)
	},
}
