// Package module joins the families of modules, which are the packages below it, into one runner.
// Each module takes its options, calls a domain package, and builds a result.
package module

import (
	"context"
	"slices"

	"kubeplay"
	"kubeplay/internal/ansible"
	"kubeplay/internal/cluster"
	"kubeplay/internal/module/helm"
	"kubeplay/internal/module/k8s"
	"kubeplay/internal/module/openshift"
	"kubeplay/internal/module/plugin"
	"kubeplay/internal/module/pod"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var (
	modules = slices.Concat(k8s.Modules, pod.Modules, helm.Modules, openshift.Modules)
	calls   = slices.Concat(plugin.Calls, pod.Calls)
)

// NewRunner returns a runner for all modules and plugin calls.
func NewRunner() *task.Runner {
	return task.NewRunner(modules, calls)
}

// Names returns the names of all modules, sorted.
func Names() []string {
	names := make([]string, len(modules))
	for i, module := range modules {
		names[i] = module.Name
	}
	slices.Sort(names)
	return names
}

// Access reads the options for reaching a cluster as a task does, with their defaults and K8S_AUTH_* variables.
func Access(ctx context.Context, args map[string]any, mask *redact.Mask) (cluster.Options, error) {
	spec, err := ansible.LoadSpec(kubeplay.Collection, "plugins/doc_fragments/cluster.py")
	if err != nil {
		return cluster.Options{}, err
	}
	var connection options.Cluster
	binder := ansible.Binder{Module: "cluster options", Spec: spec, Mask: mask}
	if err := binder.Bind(ctx, args, &connection); err != nil {
		return cluster.Options{}, err
	}
	return connection.Access(mask)
}
