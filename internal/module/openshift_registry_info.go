package module

import (
	"context"
	"fmt"

	"kubeplay/internal/ansible"
	"kubeplay/internal/openshift/registry"
)

type openshiftRegistryInfoOptions struct {
	clusterOptions

	Check bool `option:"check"`
}

func init() { register("openshift_registry_info", ansible.Rules{}, runOpenShiftRegistryInfo) }

func (*openshiftRegistryInfoOptions) onlyReads() bool { return true }

func runOpenShiftRegistryInfo(ctx context.Context, t *task, o *openshiftRegistryInfoOptions) (ansible.Result, error) {
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	hosts, err := registry.Find(ctx, client)
	if err != nil {
		return nil, err
	}
	result := ansible.Result{}
	for key, host := range map[string]string{"internal_hostname": hosts.Internal, "public_hostname": hosts.Public} {
		result[key] = host
		if host == "" {
			result[key] = nil
		}
	}
	switch {
	case !o.Check:
	case hosts.Public == "":
		result["check"] = map[string]any{"reached": false, "msg": "Registry does not have a public hostname."}
	default:
		if err := registry.Ping(ctx, client, hosts.Public); err != nil {
			err = fmt.Errorf("Cannot reach the registry %s: %w", hosts.Public, err)
			result["check"] = map[string]any{"reached": false, "msg": t.message(err.Error())}
			return result, err
		}
		result["check"] = map[string]any{"reached": true, "msg": "The local client can reach the registry."}
	}
	return result, nil
}
