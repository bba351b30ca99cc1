package helm

import (
	"context"
	"errors"
	"os"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/file"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm/helmcli"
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
	binaryOptions
	unusedClusterOptions

	Keyring       string `option:"keyring"`
	PluginName    string `option:"plugin_name"`
	PluginPath    string `option:"plugin_path"`
	PluginVersion string `option:"plugin_version"`
	State         string `option:"state"`
	Verify        bool   `option:"verify"`
}

// pluginMessages has, for each state, the msg of a task that changed something and of one that did not.
var pluginMessages = map[string]struct{ changed, unchanged string }{
	"present": {changed: "Plugin installed successfully", unchanged: "Plugin already exists"},
	"latest":  {changed: "Plugin updated successfully", unchanged: "Plugin not found"},
	"absent":  {changed: "Plugin uninstalled successfully", unchanged: "Plugin not found or is already uninstalled"},
}

// runHelmPlugin installs, updates or uninstalls a Helm plugin.
func runHelmPlugin(ctx context.Context, t *task.Task, o *helmPluginOptions) (ansible.Result, error) {
	if result, err := o.checkBinaryPath(ctx); err != nil {
		return result, err
	}
	o.warnOfClusterOptions(ctx)
	o.warnOfUnused(ctx)
	if o.State == "present" && o.PluginPath == "" {
		return nil, errors.New("plugin_path is empty: name a directory, an archive or a URL")
	}
	change, err := o.changePlugin(ctx, t.CheckMode)
	message := pluginMessages[o.State].unchanged
	if change.Changed {
		message = pluginMessages[o.State].changed
	}
	result := o.outputResult(t, change.Command, change.Output).With("changed", change.Changed).With("msg", message)
	if change.Output.Code != 0 {
		// Helm also exits with an error if the plugin already exists, and Ansible would infer a failure from that rc.
		result["failed"] = false
	}
	return result, err
}

// changePlugin runs the plugin command for the task's state.
func (o *helmPluginOptions) changePlugin(ctx context.Context, checkMode bool) (helmcli.PluginChange, error) {
	switch o.State {
	case "absent":
		return helmcli.ChangePlugin(ctx, "uninstall", o.PluginName, checkMode)
	case "latest":
		change, err := helmcli.ChangePlugin(ctx, "update", o.PluginName, checkMode)
		// In check mode a missing plugin is no error, since an earlier task may be the one that installs it.
		if err == nil && !change.Changed && !checkMode {
			err = notice.WithHint(errors.New("Plugin not found"),
				"state: latest only updates. Install %s first, with plugin_path.", o.PluginName)
		}
		return change, err
	}
	source := helmcli.PluginSource{Path: o.PluginPath, Version: o.PluginVersion, Keyring: o.Keyring, Verify: o.Verify}
	if !strings.Contains(source.Path, "://") {
		source.Path = file.Expand(source.Path)
	}
	return source.Install(ctx, checkMode)
}

// warnOfUnused warns if plugin_version or keyring is set but has no effect.
func (o *helmPluginOptions) warnOfUnused(ctx context.Context) {
	if o.State != "present" {
		if o.PluginVersion != "" || o.Keyring != "" {
			notice.Warn(ctx, "plugin_version and keyring have no effect with state %s.", o.State)
		}
		return
	}
	info, err := os.Stat(o.PluginPath)
	isDirectory := err == nil && info.IsDir()
	if o.Keyring != "" && (!o.Verify || isDirectory) {
		notice.Warn(ctx, "keyring has no effect: neither a directory nor a plugin with verify: false is verified.")
	}
}
