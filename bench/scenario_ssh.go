package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"kubeplay/internal/base/shell"
	"kubeplay/tests/rig/testhost"
)

var overSSH = scenario{
	name: "ssh", title: "30 tasks of one object over SSH, with become, each", unit: "ms", targetRatio: 10, targetOverMitogen: 2.5,
	measure: onHost(func(ctx context.Context, t trial, host *testhost.Host) (float64, error) {
		return t.createAfterWarmUp(ctx, delegatedTo(host, t.Toolset))
	}),
}

var sshAgainstRaw = scenario{
	name: "ssh-raw", title: "The same, against `raw`", unit: "%", targetUnder: 200, onlyKubeplay: true,
	measure: onHost(func(ctx context.Context, t trial, host *testhost.Host) (float64, error) {
		each, err := t.createAfterWarmUp(ctx, delegatedTo(host, t.Toolset))
		if err != nil {
			return 0, err
		}
		tasks := delegatedTo(host, t.Toolset) + numbered("\n    - raw: echo %d", taskCount)
		raw, err := t.run(ctx, playbook{ok: taskCount, changed: taskCount, tasks: tasks})
		return 100 * each / millisecondsEach(raw, taskCount), err
	}),
}

// localBecome runs Ansible itself on the test host, because this machine may have no sudo.
var localBecome = scenario{
	name: "become", title: "30 tasks of one object on localhost, with become, each", unit: "ms", targetRatio: 12, targetOverMitogen: 5,
	measure: onHost(func(ctx context.Context, t trial, host *testhost.Host) (figure float64, err error) {
		t.controller = host
		t.emptyTime, err = t.timeEmptyPlaybook(ctx)
		if err != nil {
			return 0, err
		}
		return t.createAfterWarmUp(ctx, "- become: true\n  block:")
	}),
}

// onHost wraps a measure function, so that each round has an SSH host on which root has the kubeconfig.
func onHost(measure func(context.Context, trial, *testhost.Host) (float64, error)) func(context.Context, trial) (float64, error) {
	return func(ctx context.Context, t trial) (figure float64, err error) {
		host, err := testhost.Start(ctx, t.Collections)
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
		return measure(ctx, t, host)
	}
}

// delegatedTo returns the start of a block whose tasks run on the host, with become.
func delegatedTo(host *testhost.Host, toolset string) string {
	variables, _ := json.Marshal(host.Variables(toolset)) // They are all text.
	return "- delegate_to: node\n  become: true\n  vars: " + string(variables) + "\n  block:"
}

// createAfterWarmUp runs creatingTasks inside a block, and returns the milliseconds for each.
// An untimed run comes first, so that kubeplay's binary and the incumbent's discovery cache are there, as on a host in daily use.
func (t trial) createAfterWarmUp(ctx context.Context, block string) (float64, error) {
	const first = "\n    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: default, name: none}"
	if _, err := t.run(ctx, playbook{ok: 1, tasks: block + first}); err != nil {
		return 0, err
	}
	took, err := t.run(ctx, playbook{ok: taskCount, changed: taskCount, tasks: block + strings.ReplaceAll(creatingTasks, "\n", "\n    ")})
	if err != nil {
		return 0, err
	}
	return millisecondsEach(took, taskCount), t.verifyObjectCount(ctx, taskCount)
}

// onController copies a playbook to the trial's controller, and returns the command that runs it there as the user deploy.
func (t trial) onController(ctx context.Context, text string) ([]string, error) {
	bin := "/run/tools/" + t.Toolset + "/bin"
	script := fmt.Sprintf("LC_ALL=C.UTF-8 ANSIBLE_COLLECTIONS_PATH=/run/collections ANSIBLE_STRATEGY=%s ANSIBLE_STRATEGY_PLUGINS=%s "+
		"%[3]s/python %[3]s/ansible-playbook playbook.yml --extra-vars ns=%s",
		cmp.Or(t.Env["ANSIBLE_STRATEGY"], "linear"), shell.Quote(t.Env["ANSIBLE_STRATEGY_PLUGINS"]), bin, t.namespace)
	return t.controller.Shell(script), t.controller.Write(ctx, "deploy", "/run/homes/deploy/playbook.yml", text)
}
