package openshift

import (
	"context"
	"fmt"

	"kubeplay/internal/ansible"
	"kubeplay/internal/openshift/registry"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var openShiftRegistryInfoModule = task.NewModule("openshift_registry_info", ansible.Rules{
	Empty: options.ClusterRules,
}, runOpenShiftRegistryInfo)

type openShiftRegistryInfoOptions struct {
	options.Cluster

	Check bool `option:"check"`
}

// OnlyReads implements task.ReadOnly.
func (*openShiftRegistryInfoOptions) OnlyReads() bool { return true }

// runOpenShiftRegistryInfo returns the hostnames of the integrated image registry. With check, it also tries to reach the public one.
func runOpenShiftRegistryInfo(ctx context.Context, t *task.Task, o *openShiftRegistryInfoOptions) (ansible.Result, error) {
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	hosts, err := registry.Find(ctx, client)
	if err != nil {
		return nil, err
	}
	result := ansible.Result{"internal_hostname": task.NullIfEmpty(hosts.Internal), "public_hostname": task.NullIfEmpty(hosts.Public)}
	switch {
	case !o.Check:
	case hosts.Public == "":
		result["check"] = map[string]any{"reached": false, "msg": "Registry does not have a public hostname."}
	default:
		if err := registry.Ping(ctx, client, hosts.Public); err != nil {
			err = fmt.Errorf("Cannot reach the registry %s: %w", hosts.Public, err)
			result["check"] = map[string]any{"reached": false, "msg": t.Message(err.Error())}
			return result, err
		}
		result["check"] = map[string]any{"reached": true, "msg": "The local client can reach the registry."}
	}
	return result, nil
}
