package install

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const writtenBy = "# Written by `kubeplay install`. `kubeplay uninstall` removes it.\n"

// routing is a collection's meta/runtime.yml.
type routing struct {
	RequiresAnsible string                      `yaml:"requires_ansible"`
	ActionGroups    map[string][]any            `yaml:"action_groups"`
	Plugins         map[string]map[string]route `yaml:"plugin_routing,omitempty"`
}

// route is one plugin's entry under plugin_routing.
type route struct {
	Redirect  string            `yaml:"redirect,omitempty"`
	Action    string            `yaml:"action_plugin,omitempty"`
	Tombstone map[string]string `yaml:"tombstone,omitempty"`
}

// target returns the name of the kubeplay.core plugin that a redirect leads to.
func (r route) target() string { return strings.TrimPrefix(r.Redirect, core+".") }

func readRouting(collection fs.FS) (routing, error) {
	var r routing
	text, err := fs.ReadFile(collection, "meta/runtime.yml")
	if err == nil {
		err = yaml.Unmarshal(text, &r)
	}
	return r, err
}

func (r routing) write(dir string) error {
	return writeYAML(filepath.Join(dir, "meta", "runtime.yml"), r)
}

// writeYAML writes a value as YAML, below the writtenBy comment.
func writeYAML(path string, value any) error {
	text, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	return writeFile(path, append([]byte(writtenBy), text...))
}

// addRedirect redirects a drop-in's name for one of our plugins to kubeplay.core, if that drop-in offers it.
func (r routing) addRedirect(collection, pluginType, plugin string) {
	if name, offered := dropInName(collection, plugin); offered {
		r.set(pluginType, name, route{Redirect: core + "." + plugin})
	}
}

func (r routing) set(pluginType, name string, to route) {
	if r.Plugins[pluginType] == nil {
		r.Plugins[pluginType] = map[string]route{}
	}
	r.Plugins[pluginType][name] = to
}

// removed lists the plugins that kubernetes.core has removed.
var removed = []struct{ pluginType, name, version, successor string }{
	{"modules", "k8s_facts", "2.0.0", "k8s_info"},
	{"modules", "k8s_raw", "0.1.0", "k8s"},
	{"modules", "openshift_raw", "0.1.0", "k8s"},
	{"modules", "openshift_scale", "0.1.0", "k8s_scale"},
	{"lookup", "openshift", "0.1.0", "k8s"},
}

// Successor returns the module to use in place of one that kubernetes.core has removed, or "" for any other name.
func Successor(module string) string {
	for _, plugin := range removed {
		if plugin.pluginType == "modules" && plugin.name == module {
			return plugin.successor
		}
	}
	return ""
}

// addTombstones adds a tombstone for each removed plugin, so that Ansible's error names its successor.
func (r routing) addTombstones(collection string) {
	if slices.Contains(okdNames, collection) {
		return
	}
	for _, plugin := range removed {
		r.set(plugin.pluginType, plugin.name, route{Tombstone: map[string]string{
			"removal_version": plugin.version, "warning_text": "Use kubernetes.core." + plugin.successor + " instead.",
		}})
	}
}
