package main

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"kubeplay/bench/rig"
	"kubeplay/tests/rig/testhost"
)

// contender is kubeplay or the incumbent, with the benchmark's own client for the cluster.
type contender struct {
	rig.Side
	// cluster prepares and verifies the work. It has no added latency.
	cluster dynamic.Interface
	// delayedKubeconfig leads through the delay proxy, and directKubeconfig does not.
	directKubeconfig, delayedKubeconfig string
	// emptyTime is the time of a playbook with no task. It is subtracted from each run's time.
	emptyTime time.Duration
	// controller, if set, is where Ansible runs.
	controller *testhost.Host
}

// newContenders returns both contenders, and starts the delay proxy that they share.
func newContenders(ctx context.Context, r rig.Rig) (ours, theirs contender, err error) {
	ours = contender{Side: r.Kubeplay, directKubeconfig: r.Kubeplay.Kubeconfig, delayedKubeconfig: filepath.Join(r.Dir, "distant")}
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: ours.directKubeconfig}).Load()
	if err != nil {
		return ours, theirs, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return ours, theirs, err
	}
	config.QPS = -1
	ours.cluster, err = dynamic.NewForConfig(config)
	if err != nil {
		return ours, theirs, err
	}
	theirs = ours
	theirs.Side = r.Incumbent
	// Most of kubeplay's time is Ansible's own, so both sides get the same Ansible and Python, as they do for a user who switches.
	ours.Toolset = theirs.Toolset
	return ours, theirs, writeDelayedKubeconfig(ctx, file, ours.delayedKubeconfig)
}

// underMitogen returns a copy of the contender that uses Mitogen's strategy, from the checkout at that path.
func (c contender) underMitogen(checkout string) contender {
	c.Name += " under Mitogen"
	c.Env = maps.Clone(c.Env)
	c.Env["ANSIBLE_STRATEGY"] = "mitogen_linear"
	c.Env["ANSIBLE_STRATEGY_PLUGINS"] = filepath.Join(checkout, "ansible_mitogen", "plugins", "strategy")
	return c
}

func (c contender) isKubeplay() bool { return c.Collections != "" }

// warmUp fills the caches that outlive a run, as on a machine in daily use: Python's bytecode and the incumbent's discovery cache.
// Its last task verifies which side is running, since only kubeplay accepts request_timeout.
func (c contender) warmUp(ctx context.Context) error {
	_, err := trial{contender: c}.run(ctx, playbook{ok: 3, tasks: fmt.Sprintf(`
- kubernetes.core.k8s_info: {kind: ConfigMap, namespace: default, name: none}
- kubernetes.core.k8s_info: {api_version: apps/v1, kind: Deployment, namespace: default, name: none}
- name: Be %s
  kubernetes.core.k8s_info: {kind: ConfigMap, namespace: default, name: none, request_timeout: 30}
  register: probe
  failed_when: ('resources' in probe) != %t`, c.Name, c.isKubeplay())})
	return err
}

// timeEmptyPlaybook returns the median of three runs of a playbook with no task.
// They run without kubeplay's file on the connection path, so that the time in which it loads the plugins counts against kubeplay.
func (c contender) timeEmptyPlaybook(ctx context.Context) (time.Duration, error) {
	c.Env = maps.Clone(c.Env)
	delete(c.Env, "ANSIBLE_CONNECTION_PLUGINS")
	c.emptyTime = 0
	times := make([]time.Duration, 3)
	for i := range times {
		var err error
		times[i], err = (trial{contender: c}).run(ctx, playbook{})
		if err != nil {
			return 0, err
		}
	}
	return median(times), nil
}
