package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"kubeplay/tests/rig/testenv"
)

const (
	planTasks    = 50
	planContexts = 20
)

var planAgainstCheck = scenario{
	name: "plan", title: "A plan of 500 new objects in 50 tasks, against `--check`", unit: "%", targetUnder: 125, onlyKubeplay: true,
	measure: func(ctx context.Context, t trial) (float64, error) {
		tasks, err := t.tasksOfTen()
		if err != nil {
			return 0, err
		}
		play := playbook{tasks: tasks, ok: planTasks, changed: planTasks, command: []string{"ansible-playbook", "--check"}}
		checked, err := t.run(ctx, play)
		if err != nil {
			return 0, err
		}
		planned, err := t.run(ctx, t.asPlan(play))
		if err != nil {
			return 0, err
		}
		if err := t.verifyPlan(1, mixedCount); err != nil {
			return 0, err
		}
		return 100 * planned.Seconds() / checked.Seconds(), t.verifyObjectCount(ctx, 0)
	},
}

var planOfContexts = scenario{
	name: "plan-contexts", title: "A plan of 20 contexts on 20 forks, with a table for each", unit: "s", onlyKubeplay: true,
	measure: func(ctx context.Context, t trial) (float64, error) {
		kubeconfig, err := t.writeContexts()
		if err != nil {
			return 0, err
		}
		tasks := fmt.Sprintf(`
- vars: {kubeplay_kubeconfig: %q, kubeplay_context: "{{ inventory_hostname }}"}
  block:
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}-{{ inventory_hostname }}"}
    - kubernetes.core.k8s: {kind: ConfigMap, name: web, namespace: "{{ ns }}-{{ inventory_hostname }}"}`, kubeconfig)
		tables := 0
		play := t.asPlan(playbook{tasks: tasks, ok: 2, changed: 2, forks: planContexts})
		play.onLine = func(line string) {
			if tableHeading.MatchString(line) {
				tables++
			}
		}
		took, err := t.run(ctx, play)
		if err == nil && tables != planContexts {
			err = fmt.Errorf("the plan printed %d tables, and not %d", tables, planContexts)
		}
		if err != nil {
			return 0, err
		}
		return took.Seconds(), t.verifyPlan(planContexts, 2*planContexts)
	},
}

var tableHeading = regexp.MustCompile(`(?i)^\s*action\s+kind\s`)

// tasksOfTen returns tasks that together apply the mixed objects, each from a file of its own.
func (t trial) tasksOfTen() (string, error) {
	var tasks strings.Builder
	const each = mixedCount / planTasks
	for task := range planTasks {
		manifests := make([]string, each)
		for i := range manifests {
			_, manifests[i] = t.mixedObject(task*each + i)
		}
		path := filepath.Join(t.Home, fmt.Sprintf("objects-%d.yml", task))
		if err := os.WriteFile(path, []byte(strings.Join(manifests, "---\n")), 0o600); err != nil {
			return "", err
		}
		fmt.Fprintf(&tasks, "- kubernetes.core.k8s: {src: %q, apply: true}\n", path)
	}
	return tasks.String(), nil
}

// writeContexts writes a kubeconfig with a context for each of planContexts hosts, all for the one cluster, and returns its path.
func (t trial) writeContexts() (string, error) {
	config, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: t.Kubeconfig}).Load()
	if err != nil {
		return "", err
	}
	for i := range planContexts {
		config.Contexts[fmt.Sprint("host-", i)] = config.Contexts[config.CurrentContext]
	}
	path := filepath.Join(t.Home, "contexts")
	return path, clientcmd.WriteToFile(*config, path)
}

func (t trial) planFile() string { return filepath.Join(t.Home, "plan.json") }

// asPlan returns the playbook as `kubeplay plan` runs it, when it finds changes.
func (t trial) asPlan(p playbook) playbook {
	p.command = []string{testenv.InstallationIn(filepath.Dir(t.Collections)).Binary, "plan", "--json", t.planFile()}
	p.exitCode = 2
	return p
}

// verifyPlan returns an error unless the last plan lists that many clusters and changes.
func (t trial) verifyPlan(clusters, changes int) error {
	text, err := os.ReadFile(t.planFile())
	if err != nil {
		return err
	}
	var plan struct{ Changes []struct{ Cluster string } }
	if err := json.Unmarshal(text, &plan); err != nil {
		return err
	}
	var names []string
	for _, change := range plan.Changes {
		if !slices.Contains(names, change.Cluster) {
			names = append(names, change.Cluster)
		}
	}
	if len(names) != clusters || len(plan.Changes) != changes {
		return fmt.Errorf("the plan has %d changes in %d clusters, and not %d in %d", len(plan.Changes), len(names), changes, clusters)
	}
	return nil
}
