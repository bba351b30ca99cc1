package helmcli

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

// Plugin is a plugin as its plugin.yaml describes it. Helm's own reader is internal, and its list omits the description.
type Plugin struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	Directory   string `json:"-"`
}

// archiveSuffix matches the version and the extension in the name of a plugin's archive.
var archiveSuffix = regexp.MustCompile(`(-v?\d+\.\d+\.\d+.*)?\.(tgz|tar\.gz)$`)

// Plugins lists the installed plugins. Like Helm, it skips those that cannot be read.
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

// findInstalled returns the installed plugin that a source stands for, without fetching anything.
// A directory is matched by the name in its plugin.yaml, and an archive or a URL by the directory that Helm installs it to.
func findInstalled(source string) (Plugin, bool) {
	local, _ := readPlugin(source)
	dir := path.Base(source)
	if strings.HasPrefix(source, "oci://") {
		dir, _, _ = strings.Cut(strings.ReplaceAll(dir, "@", ":"), ":")
	}
	dir = archiveSuffix.ReplaceAllString(dir, "")
	for _, plugin := range Plugins() {
		if plugin.Name == local.Name || local.Name == "" && filepath.Base(plugin.Directory) == dir {
			return plugin, true
		}
	}
	return Plugin{}, false
}

// readPlugin reads the plugin.yaml in dir, and reports whether it describes a plugin.
func readPlugin(dir string) (Plugin, bool) {
	var file struct {
		Plugin

		Config struct {
			ShortHelp string `json:"shortHelp"`
		} `json:"config"`
	}
	text, err := os.ReadFile(filepath.Join(dir, "plugin.yaml"))
	if err != nil || yaml.Unmarshal(text, &file) != nil {
		return Plugin{}, false
	}
	file.Description = cmp.Or(file.Description, file.Config.ShortHelp)
	file.Directory = dir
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
	// Path is a directory, an archive or a URL.
	Path, Version, Keyring string
	Verify                 bool
}

// Install installs the plugin. If it is installed already, Install changes nothing and returns the output that Helm would.
// It fails if the plugin, installed or new, has another version than the requested one.
func (s PluginSource) Install(ctx context.Context, dryRun bool) (PluginChange, error) {
	command := NewCommand("plugin install", s.Path).
		JoinedOption("--version", s.Version).
		Flag("--verify=false", !s.Verify).
		JoinedOption("--keyring", s.Keyring)
	unchanged := PluginChange{Command: command}
	alreadyExists := PluginChange{Command: command, Output: Output{Stderr: "Error: plugin already exists\n", Code: 1}}
	if err := pluginLock.Acquire(ctx, 1); err != nil {
		return unchanged, err
	}
	defer pluginLock.Release(1)
	if plugin, installed := findInstalled(s.Path); installed {
		if !plugin.matchesVersion(ctx, s.Version) {
			return unchanged, fmt.Errorf("The plugin %s is installed at version %s, not %s. Remove it first, with state: absent",
				plugin.Name, plugin.Version, s.Version)
		}
		return alreadyExists, nil
	}
	if plugin, isLocal := readPlugin(s.Path); isLocal && !plugin.matchesVersion(ctx, s.Version) {
		return unchanged, s.versionMismatch(plugin)
	}
	change, err := runPluginCommand(ctx, "install", command, dryRun)
	if err == nil {
		// Helm ignores the version for anything but a git repository.
		if plugin, found := findInstalled(s.Path); found && !plugin.matchesVersion(ctx, s.Version) {
			return unchanged, errors.Join(s.versionMismatch(plugin), os.RemoveAll(plugin.Directory))
		}
		return change, nil
	}
	if strings.HasSuffix(change.Output.Stderr, alreadyExists.Output.Stderr) {
		return alreadyExists, nil
	}
	// Helm keeps a plugin whose install hook failed, which the next run would take as installed.
	if plugin, left := findInstalled(s.Path); left {
		err = errors.Join(err, os.RemoveAll(plugin.Directory))
	}
	if strings.Contains(change.Output.Stderr, "--verify=false") {
		err = notice.WithHint(err, "%sIf you trust this source, set verify: false.", change.Output.Stderr)
	}
	return change, err
}

func (s PluginSource) versionMismatch(plugin Plugin) error {
	return fmt.Errorf("plugin_path holds version %s of the plugin %s, not %s, so it was not installed. "+
		"Correct plugin_path or plugin_version",
		plugin.Version, plugin.Name, s.Version)
}

// runPluginCommand runs a command that changes a plugin, unless dryRun is set. Its errors are the ones that playbooks match.
func runPluginCommand(ctx context.Context, verb string, command *Command, dryRun bool) (PluginChange, error) {
	if dryRun {
		return PluginChange{Command: command, Changed: true}, nil
	}
	output, err := command.Run(ctx)
	if err == nil {
		return PluginChange{Command: command, Output: output, Changed: true}, nil
	}
	message := "Failed to get Helm plugin " + verb
	if verb == "install" {
		message = "Failure when executing Helm command."
	}
	return PluginChange{Command: command, Output: output}, FailureWithMessage(output, message)
}
