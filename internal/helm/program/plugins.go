package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"
	"helm.sh/helm/v4/pkg/cli"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/base/notice"
)

// Plugin is what a plugin.yaml says. Helm's own reader is internal, and its list leaves the description out.
type Plugin struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	Directory   string `json:"-"`
}

var archiveEnding = regexp.MustCompile(`(-v?\d+\.\d+\.\d+.*)?\.(tgz|tar\.gz)$`)

// Plugins lists the installed plugins. Like Helm, it passes over those that cannot be read.
func Plugins() []Plugin {
	var plugins []Plugin
	for _, parent := range filepath.SplitList(cli.New().PluginsDirectory) {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if plugin, ok := readPlugin(filepath.Join(parent, entry.Name())); ok {
				plugins = append(plugins, plugin)
			}
		}
	}
	return plugins
}

// pluginFrom finds the installed plugin that a folder, an archive or a URL would give, without fetching anything.
func pluginFrom(source string) (Plugin, bool) {
	local, _ := readPlugin(source)
	folder := path.Base(source)
	if strings.HasPrefix(source, "oci://") {
		folder, _, _ = strings.Cut(strings.ReplaceAll(folder, "@", ":"), ":")
	}
	folder = archiveEnding.ReplaceAllString(folder, "")
	for _, plugin := range Plugins() {
		if plugin.Name == local.Name || local.Name == "" && filepath.Base(plugin.Directory) == folder {
			return plugin, true
		}
	}
	return Plugin{}, false
}

func readPlugin(folder string) (Plugin, bool) {
	var file struct {
		Plugin

		Config struct {
			ShortHelp string `json:"shortHelp"`
		} `json:"config"`
	}
	text, err := os.ReadFile(filepath.Join(folder, "plugin.yaml"))
	if err != nil || yaml.Unmarshal(text, &file) != nil {
		return Plugin{}, false
	}
	file.Description = cmp.Or(file.Description, file.Config.ShortHelp)
	file.Directory = folder
	return file.Plugin, file.Name != ""
}

// PluginChange is what Helm did to the plugins, or in a dry run would be asked to do.
type PluginChange struct {
	Command *Command
	Output  Output
	Changed bool
}

// pluginLock lets one fork at a time change the plugins, which Helm doesn't lock.
var pluginLock = semaphore.NewWeighted(1)

// ChangePlugin updates or uninstalls a plugin, as the verb says. If there is no such plugin, it only lists the others.
func ChangePlugin(ctx context.Context, verb, name string, dryRun bool) (change PluginChange, err error) {
	change.Command = NewCommand("plugin list")
	if err := pluginLock.Acquire(ctx, 1); err != nil {
		return change, err
	}
	defer pluginLock.Release(1)
	if !slices.ContainsFunc(Plugins(), func(plugin Plugin) bool { return plugin.Name == name }) {
		change.Output, err = change.Command.Run(ctx)
		return change, err
	}
	return runPluginCommand(ctx, verb, NewCommand("plugin "+verb, name), dryRun)
}

// PluginSource says which plugin to install.
type PluginSource struct {
	// Path is a folder, an archive or a URL.
	Path, Version, Keyring string
	Verify                 bool
}

// Install leaves a plugin that is installed as it is, and then reports what Helm would say.
// It fails if the plugin is at another version than the one asked for.
func (s PluginSource) Install(ctx context.Context, dryRun bool) (PluginChange, error) {
	command := NewCommand("plugin install", s.Path).Joined("--version", s.Version).Flag("--verify=false", !s.Verify).Joined("--keyring", s.Keyring)
	exists := PluginChange{Command: command, Output: Output{Stderr: "Error: plugin already exists\n", Code: 1}}
	if err := pluginLock.Acquire(ctx, 1); err != nil {
		return PluginChange{Command: command}, err
	}
	defer pluginLock.Release(1)
	if plugin, installed := pluginFrom(s.Path); installed {
		if !plugin.isAt(ctx, s.Version) {
			return PluginChange{Command: command}, fmt.Errorf("The plugin %s is installed at version %s, not %s. Remove it first, with state: absent",
				plugin.Name, plugin.Version, s.Version)
		}
		return exists, nil
	}
	if plugin, isLocal := readPlugin(s.Path); isLocal && !plugin.isAt(ctx, s.Version) {
		return PluginChange{Command: command}, s.otherVersion(plugin)
	}
	change, err := runPluginCommand(ctx, "install", command, dryRun)
	if err == nil {
		// Helm ignores the version for anything but a git repository.
		if plugin, found := pluginFrom(s.Path); found && !plugin.isAt(ctx, s.Version) {
			return PluginChange{Command: command}, errors.Join(s.otherVersion(plugin), os.RemoveAll(plugin.Directory))
		}
		return change, nil
	} else if strings.HasSuffix(change.Output.Stderr, exists.Output.Stderr) {
		return exists, nil
	}
	// Helm keeps a plugin whose install hook failed, which the next run would take as installed.
	if plugin, left := pluginFrom(s.Path); left {
		err = errors.Join(err, os.RemoveAll(plugin.Directory))
	}
	if strings.Contains(change.Output.Stderr, "--verify=false") {
		err = notice.WithHint(err, "%sIf you trust this source, set verify: false.", change.Output.Stderr)
	}
	return change, err
}

func (s PluginSource) otherVersion(plugin Plugin) error {
	return fmt.Errorf("plugin_path holds version %s of the plugin %s, not %s, so it was not installed. Correct plugin_path or plugin_version",
		plugin.Version, plugin.Name, s.Version)
}

func runPluginCommand(ctx context.Context, verb string, command *Command, dryRun bool) (PluginChange, error) {
	if dryRun {
		return PluginChange{Command: command, Changed: true}, nil
	}
	output, err := command.Run(ctx)
	if err != nil && verb == "install" {
		err = FailureWithMessage(output, "Failure when executing Helm command.")
	} else if err != nil {
		err = FailureWithMessage(output, "Failed to get Helm plugin "+verb)
	}
	return PluginChange{Command: command, Output: output, Changed: err == nil}, err
}
