package program

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"helm.sh/helm/v4/pkg/cli"
	"sigs.k8s.io/yaml"
)

// Plugin is what a plugin.yaml says. Helm's own reader is internal, and its list leaves the description out.
type Plugin struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	Folder      string `json:"-"`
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

// PluginFrom finds the installed plugin that a folder, an archive or a URL would give, without fetching anything.
func PluginFrom(source string) (Plugin, bool) {
	local, _ := readPlugin(source)
	folder := path.Base(source)
	if strings.HasPrefix(source, "oci://") {
		folder, _, _ = strings.Cut(strings.ReplaceAll(folder, "@", ":"), ":")
	}
	folder = archiveEnding.ReplaceAllString(folder, "")
	for _, plugin := range Plugins() {
		if plugin.Name == local.Name || local.Name == "" && filepath.Base(plugin.Folder) == folder {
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
	file.Description, file.Folder = cmp.Or(file.Description, file.Config.ShortHelp), folder
	return file.Plugin, file.Name != ""
}
