package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"kubeplay/tests/rig/testhost"
)

const sshTaskCount = 10

var overSSH = scenario{
	name: "ssh", title: "10 tasks of one object over SSH, with become, each", unit: "ms", ratio: 2,
	measure: func(ctx context.Context, t trial) (figure float64, err error) {
		host, err := testhost.Start(ctx, "")
		if err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, host.Stop()) }()
		kubeconfig, err := os.ReadFile(t.Kubeconfig)
		if err != nil {
			return 0, err
		}
		if err := host.Write(ctx, "root", "/run/homes/root/.kube/config", string(kubeconfig)); err != nil {
			return 0, err
		}
		variables, err := json.Marshal(host.Variables(t.Toolset))
		if err != nil {
			return 0, err
		}
		there := "- delegate_to: node\n  become: true\n  vars: " + string(variables) + "\n  block:"

		// As on a host in daily use, kubeplay's program and the incumbent's discovery cache are already there.
		const first = "\n    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: default, name: none}"
		if _, err := t.run(ctx, playbook{ok: 1, tasks: there + first}); err != nil {
			return 0, err
		}
		took, err := t.run(ctx, playbook{ok: sshTaskCount, changed: sshTaskCount, tasks: there + numbered(`
    - kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings-%d, namespace: "{{ ns }}", labels: {bench: single}}
          data: {colour: blue}`, sshTaskCount)})
		if err != nil {
			return 0, err
		}
		return millisecondsEach(took, sshTaskCount), t.wantObjects(ctx, sshTaskCount)
	},
}
