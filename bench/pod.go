package main

import (
	"context"
	"fmt"
)

// startPod runs a pod named box in the trial's namespace, untimed. The flavour is busybox, python or shell.
func (t trial) startPod(ctx context.Context, flavour string) error {
	_, err := t.run(ctx, playbook{ok: 1, changed: 1, tasks: fmt.Sprintf(`
- kubernetes.core.k8s:
    wait: true
    wait_sleep: 1
    definition:
      kind: Pod
      metadata: {name: box, namespace: "{{ ns }}"}
      spec:
        terminationGracePeriodSeconds: 0
        containers: [{name: main, image: "registry.test/%s:1", command: [sleep, "3600"]}]`, flavour)})
	return err
}
