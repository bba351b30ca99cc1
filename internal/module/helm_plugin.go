package module

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm/program"
	"kubeplay/internal/notice"
)

func init() {
	register("helm_plugin", ansible.Rules{
		MutuallyExclusive: [][]string{{"context", "ca_cert"}, {"context", "validate_certs"}, {"plugin_name", "plugin_path"}},
		RequiredIf: []ansible.RequiredIf{
			{Option: "state", Is: "present", Needs: []string{"plugin_path"}},
			{Option: "state", Is: "absent", Needs: []string{"plugin_name"}},
			{Option: "state", Is: "latest", Needs: []string{"plugin_name"}},
		},
	}, runHelmPlugin)
}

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

// pluginTurn lets one fork at a time change the plugins, which Helm doesn't lock.
var pluginTurn = make(chan struct{}, 1)

func runHelmPlugin(ctx context.Context, t *task, o *helmPluginOptions) (ansible.Result, error) {
	if err := o.check(ctx); err != nil {
		return nil, err
	}
	o.warn(ctx)
	select {
	case pluginTurn <- struct{}{}:
		defer func() { <-pluginTurn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if o.State == "present" {
		return o.install(ctx, t)
	}
	if o.PluginVersion != "" || o.Keyring != "" {
		notice.Warn(ctx, "plugin_version and keyring have no effect with state %s.", o.State)
	}
	verb, done, missing := "update", "Plugin updated successfully", "Plugin not found"
	if o.State == "absent" {
		verb, done, missing = "uninstall", "Plugin uninstalled successfully", "Plugin not found or is already uninstalled"
	}
	if !slices.ContainsFunc(program.Plugins(), func(plugin program.Plugin) bool { return plugin.Name == o.PluginName }) {
		result, err := t.newHelmCall("plugin list").run(ctx)
		result["msg"] = missing
		return result, err
	}
	return t.changePlugin(ctx, t.newHelmCall("plugin "+verb, o.PluginName), verb, done)
}

func (o *helmPluginOptions) install(ctx context.Context, t *task) (ansible.Result, error) {
	if o.PluginPath == "" {
		return nil, errors.New("plugin_path is empty: name a folder, an archive or a URL")
	}
	o.warnOfUnused(ctx)
	source := o.PluginPath
	if !strings.Contains(source, "://") {
		source = ansible.ExpandPath(source)
	}
	call := t.newHelmCall("plugin install", source)
	call.joined("--version", o.PluginVersion)
	call.flag("--verify=false", !o.Verify)
	call.joined("--keyring", o.Keyring)

	const exists = "Error: plugin already exists\n"
	unchanged := call.result(program.Output{Stderr: exists, Code: 1})
	// Unless it is told otherwise, Ansible takes that rc for a failure.
	unchanged["msg"], unchanged["failed"] = "Plugin already exists", false
	if plugin, installed := program.PluginFrom(source); installed {
		if wanted := strings.TrimPrefix(o.PluginVersion, "v"); wanted != "" && wanted != strings.TrimPrefix(plugin.Version, "v") {
			notice.Warn(ctx, "The plugin %s stays at version %s. To get %s, remove it first with state absent.", plugin.Name, plugin.Version, o.PluginVersion)
		}
		return unchanged, nil
	}
	result, err := t.changePlugin(ctx, call, "install", "Plugin installed successfully")
	if err == nil {
		return result, nil
	}
	if strings.HasSuffix(err.Error(), exists) {
		return unchanged, nil
	}
	// Helm keeps a plugin whose install hook failed, which the next run would take as installed.
	if plugin, left := program.PluginFrom(source); left {
		err = errors.Join(err, os.RemoveAll(plugin.Folder))
	}
	if strings.Contains(err.Error(), "--verify=false") {
		err = fmt.Errorf("%wIf you trust this source, set verify: false", err)
	}
	return result, err
}

func (o *helmPluginOptions) warnOfUnused(ctx context.Context) {
	local, err := os.Stat(o.PluginPath)
	if o.Keyring != "" && (!o.Verify || err == nil && local.IsDir()) {
		notice.Warn(ctx, "keyring has no effect: neither a folder nor a plugin with verify: false is verified.")
	}
	if o.PluginVersion != "" && (err == nil || strings.HasPrefix(o.PluginPath, "oci://") || strings.HasSuffix(o.PluginPath, "gz")) {
		notice.Warn(ctx, "plugin_version has no effect unless plugin_path is the URL of a git repository.")
	}
}

func (t *task) changePlugin(ctx context.Context, call *helmCall, verb, done string) (ansible.Result, error) {
	result := call.result(program.Output{})
	if !t.CheckMode {
		var err error
		if result, err = call.run(ctx); err != nil {
			return result, fmt.Errorf("Failed to get Helm plugin %s: %s", verb, result["stderr"])
		}
	}
	result["changed"], result["msg"] = true, done
	return result, nil
}
