package helm

import (
	"context"
	"errors"
	"os"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/file"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm/program"
	"kubeplay/internal/task"
)

var helmPluginModule = task.NewModule("helm_plugin", ansible.Rules{
	MutuallyExclusive: [][]string{{"context", "ca_cert"}, {"context", "validate_certs"}, {"plugin_name", "plugin_path"}},
	RequiredIf: []ansible.RequiredIf{
		{Option: "state", Is: "present", Needs: []string{"plugin_path"}},
		{Option: "state", Is: "absent", Needs: []string{"plugin_name"}},
		{Option: "state", Is: "latest", Needs: []string{"plugin_name"}},
	},
}, runHelmPlugin)

type helmPluginOptions struct {
	helmProgramOptions
	helmNoClusterOptions

	Keyring       string `option:"keyring"`
	PluginName    string `option:"plugin_name"`
	PluginPath    string `option:"plugin_path"`
	PluginVersion string `option:"plugin_version"`
	State         string `option:"state"`
	Verify        bool   `option:"verify"`
}

// pluginMessages has each state's msg for a task that changed something, and for one that did not.
var pluginMessages = map[string]map[bool]string{
	"present": {true: "Plugin installed successfully", false: "Plugin already exists"},
	"latest":  {true: "Plugin updated successfully", false: "Plugin not found"},
	"absent":  {true: "Plugin uninstalled successfully", false: "Plugin not found or is already uninstalled"},
}

func runHelmPlugin(ctx context.Context, t *task.Task, o *helmPluginOptions) (ansible.Result, error) {
	result, err := o.check(ctx)
	if err != nil {
		return result, err
	}
	o.warn(ctx)
	o.warnOfUnused(ctx)
	var change program.PluginChange
	switch source := (program.PluginSource{Path: o.PluginPath, Version: o.PluginVersion, Keyring: o.Keyring, Verify: o.Verify}); {
	case o.State == "absent":
		change, err = program.ChangePlugin(ctx, "uninstall", o.PluginName, t.CheckMode)
	case o.State == "latest":
		change, err = program.ChangePlugin(ctx, "update", o.PluginName, t.CheckMode)
		// In check mode an earlier task has not installed it.
		if err == nil && !change.Changed && !t.CheckMode {
			err = notice.WithHint(errors.New("Plugin not found"), "state: latest only updates. Install %s first, with plugin_path.", o.PluginName)
		}
	case o.PluginPath == "":
		return nil, errors.New("plugin_path is empty: name a folder, an archive or a URL")
	default:
		if !strings.Contains(source.Path, "://") {
			source.Path = file.Expand(source.Path)
		}
		change, err = source.Install(ctx, t.CheckMode)
	}
	result = o.helmOutput(t, change.Command, change.Output).With("changed", change.Changed).With("msg", pluginMessages[o.State][change.Changed])
	if change.Output.Code != 0 {
		result["failed"] = false // Unless it is told otherwise, Ansible takes the rc of a plugin that exists for a failure.
	}
	return result, err
}

func (o *helmPluginOptions) warnOfUnused(ctx context.Context) {
	if o.State != "present" {
		if o.PluginVersion != "" || o.Keyring != "" {
			notice.Warn(ctx, "plugin_version and keyring have no effect with state %s.", o.State)
		}
		return
	}
	local, err := os.Stat(o.PluginPath)
	if o.Keyring != "" && (!o.Verify || err == nil && local.IsDir()) {
		notice.Warn(ctx, "keyring has no effect: neither a folder nor a plugin with verify: false is verified.")
	}

}
