package main

import "context"

var floor = scenario{
	name: "floor", title: "Ansible's own floor: 30 `debug` tasks, each", unit: "ms",
	measure: func(ctx context.Context, t trial) (float64, error) {
		took, err := t.run(ctx, playbook{tasks: numbered(`- ansible.builtin.debug: {msg: "{{ ns }} %d"}`, taskCount), ok: taskCount})
		return millisecondsEach(took, taskCount), err
	},
}
