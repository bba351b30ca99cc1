package module

import (
	"context"

	"kubeplay/internal/ansible"
	"kubeplay/internal/cluster"
	"kubeplay/internal/redact"
)

// Access reads the options for reaching a cluster as a task does, with their defaults and K8S_AUTH_* variables.
func Access(ctx context.Context, args map[string]any, mask *redact.Mask) (cluster.Options, error) {
	const name = "k8s_cluster_info"
	spec, err := modules[name].spec()
	if err != nil {
		return cluster.Options{}, err
	}
	var options k8sClusterInfoOptions
	if err := (ansible.Binder{Module: name, Spec: spec, Mask: mask}).Bind(ctx, args, &options); err != nil {
		return cluster.Options{}, err
	}
	return options.access(mask)
}
