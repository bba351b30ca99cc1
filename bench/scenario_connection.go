package main

import "context"

const (
	overConnection = `
  delegate_to: box
  vars:
    ansible_connection: kubernetes.core.kubectl
    ansible_kubectl_namespace: "{{ ns }}"
    ansible_python_interpreter: /usr/bin/python3
    ansible_pipelining: true
    ansible_remote_tmp: ~/.ansible/tmp`
	modulePairs = 5
)

var rawInPod = scenario{
	name: "raw", title: "`raw` over the connection, each", unit: "ms", targetRatio: 4,
	measure: func(ctx context.Context, t trial) (float64, error) {
		return t.timeInPod(ctx, numbered("- ansible.builtin.raw: echo %d"+overConnection, taskCount), taskCount)
	},
}

var modulesInPod = scenario{
	name: "modules", title: "`copy` and `command` over it, with pipelining, each", unit: "ms", targetRatio: 5,
	measure: func(ctx context.Context, t trial) (float64, error) {
		pair := "- ansible.builtin.copy: {content: text, dest: /tmp/file-%[1]d}" + overConnection +
			"\n- ansible.builtin.command: grep text /tmp/file-%[1]d" + overConnection
		return t.timeInPod(ctx, numbered(pair, modulePairs), 2*modulePairs)
	},
}

// timeInPod runs count tasks in a new pod, and returns the milliseconds for each. They must all report a change.
func (t trial) timeInPod(ctx context.Context, tasks string, count int) (float64, error) {
	if err := t.startPod(ctx, "python"); err != nil {
		return 0, err
	}
	took, err := t.run(ctx, playbook{ok: count, changed: count, tasks: tasks})
	return millisecondsEach(took, count), err
}
