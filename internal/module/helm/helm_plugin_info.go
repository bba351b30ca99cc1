package helm

import (
	"context"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm/helmcli"
	"kubeplay/internal/task"
)

var helmPluginInfoModule = task.NewModule("helm_plugin_info", ansible.Rules{
	MutuallyExclusive: [][]string{{"context", "ca_cert"}, {"context", "validate_certs"}},
}, runHelmPluginInfo)

type helmPluginInfoOptions struct {
	binaryOptions
	unusedClusterOptions

	PluginName string `option:"plugin_name"`
}

// runHelmPluginInfo lists the installed Helm plugins, or only the one that plugin_name names.
func runHelmPluginInfo(ctx context.Context, t *task.Task, o *helmPluginInfoOptions) (ansible.Result, error) {
	if result, err := o.checkBinaryPath(ctx); err != nil {
		return result, err
	}
	o.warnOfClusterOptions(ctx)
	command := helmcli.NewCommand("plugin list")
	output, err := command.Run(ctx)
	result := o.outputResult(t, command, output)
	if err != nil {
		return result, err
	}
	plugins := []any{}
	for _, plugin := range helmcli.Plugins() {
		if o.PluginName == "" || o.PluginName == plugin.Name {
			plugins = append(plugins, map[string]any{"name": plugin.Name, "version": plugin.Version, "description": plugin.Description})
		}
	}
	result["plugin_list"] = plugins
	return result, nil
}
