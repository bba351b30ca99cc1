package module

import (
	"context"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm/program"
)

func init() {
	register("helm_plugin_info", ansible.Rules{
		MutuallyExclusive: [][]string{{"context", "ca_cert"}, {"context", "validate_certs"}},
	}, runHelmPluginInfo)
}

// helmNoClusterOptions are those of the doc fragment kubeplay.core.helm_no_cluster.
type helmNoClusterOptions struct {
	APIKey        string `option:"api_key" secret:"true"`
	CACert        string `option:"ca_cert"`
	Context       string `option:"context"`
	Host          string `option:"host"`
	Kubeconfig    any    `option:"kubeconfig"`
	ValidateCerts bool   `option:"validate_certs"`
}

func (o helmNoClusterOptions) warn(ctx context.Context) {
	if o.APIKey+o.CACert+o.Context+o.Host != "" || o.Kubeconfig != nil || !o.ValidateCerts {
		notice.Warn(ctx, "api_key, ca_cert, context, host, kubeconfig and validate_certs have no effect here: this module reaches no cluster.")
	}
}

type helmPluginInfoOptions struct {
	helmProgramOptions
	helmNoClusterOptions

	PluginName string `option:"plugin_name"`
}

func runHelmPluginInfo(ctx context.Context, t *task, o *helmPluginInfoOptions) (ansible.Result, error) {
	if result, err := o.check(ctx, t); err != nil {
		return result, err
	}
	o.warn(ctx)
	command := program.NewCommand("plugin list")
	output, err := command.Run(ctx)
	result := t.helmOutput(command, output)
	if err != nil {
		return result, err
	}
	plugins := []any{}
	for _, plugin := range program.Plugins() {
		if o.PluginName == "" || o.PluginName == plugin.Name {
			plugins = append(plugins, map[string]any{"name": plugin.Name, "version": plugin.Version, "description": plugin.Description})
		}
	}
	result["plugin_list"] = plugins
	return result, nil
}
