package install

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// okdNames are one collection: the second is its supported build.
var okdNames = []string{"community.okd", "redhat.openshift"}

var (
	dropIns = append([]string{"kubernetes.core", "community.kubernetes"}, okdNames...)
	// collections has the redirects before their target, the order in which to remove them.
	collections = append(append([]string{}, dropIns...), core)

	// Each file of these types holds one plugin of the same name. Modules are taken from the routing
	// instead, which lists just those that a playbook may name.
	pluginTypes = []string{"connection", "filter", "inventory", "lookup"}
)

// routing is a collection's meta/runtime.yml.
type routing struct {
	RequiresAnsible string                      `yaml:"requires_ansible"`
	ActionGroups    map[string][]any            `yaml:"action_groups"`
	Plugins         map[string]map[string]route `yaml:"plugin_routing,omitempty"`
}

type route struct {
	Redirect string `yaml:"redirect"`
}

// stageDropIn writes no MANIFEST.json: with a version there, ansible-galaxy would overwrite
// the folder for any requirement that pins another.
func (t tree) stageDropIn(name string, current owner, o Options) error {
	folder := t.staged(name)
	redirects, err := dropInRouting(o.Collection, name)
	if err != nil {
		return err
	}
	hidden, err := t.findOriginal(name, current, o.Ansible.SearchPaths())
	if err != nil {
		return err
	}
	if err := hidden.linkInto(folder, redirects); err != nil {
		return err
	}
	if lacksActionRouting(o.Ansible.Version) {
		err = stageLegacyDropIn(folder, name, redirects, o)
	} else {
		err = redirects.write(folder)
	}
	if err != nil {
		return err
	}
	return writeMarker(folder, o.Version)
}

func readRouting(collection fs.FS) (routing, error) {
	var r routing
	text, err := fs.ReadFile(collection, "meta/runtime.yml")
	if err == nil {
		err = yaml.Unmarshal(text, &r)
	}
	return r, err
}

func (r routing) write(folder string) error {
	text, err := yaml.Marshal(r)
	if err != nil {
		return err
	}
	const heading = "# Written by `kubeplay install`. `kubeplay uninstall` removes it.\n"
	return writeFile(filepath.Join(folder, "meta", "runtime.yml"), append([]byte(heading), text...))
}

func dropInRouting(collection fs.FS, name string) (routing, error) {
	own, err := readRouting(collection)
	if err != nil {
		return routing{}, err
	}
	redirects := routing{
		RequiresAnsible: own.RequiresAnsible,
		ActionGroups:    map[string][]any{},
		Plugins:         map[string]map[string]route{},
	}
	for group := range own.ActionGroups {
		extension := map[string][]string{"extend_group": {core + "." + group}}
		redirects.ActionGroups[group] = []any{map[string]any{"metadata": extension}}
	}
	for module := range own.Plugins["modules"] {
		redirects.add(name, "modules", module)
	}
	for _, pluginType := range pluginTypes {
		files, err := fs.Glob(collection, "plugins/"+pluginType+"/[a-z]*.py")
		if err != nil {
			return routing{}, err
		}
		for _, file := range files {
			redirects.add(name, pluginType, strings.TrimSuffix(path.Base(file), ".py"))
		}
	}
	return redirects, nil
}

func (r routing) add(collection, pluginType, plugin string) {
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

// dropInName gives the name of one of our plugins in a drop-in collection, if it belongs there.
func dropInName(collection, plugin string) (name string, offered bool) {
	switch isOKD := slices.Contains(okdNames, collection); {
	case plugin == "okd_k8s":
		return "k8s", isOKD
	case plugin == "k8s_auth" || plugin == "openshift":
		// These are community.okd's, but Ansible sends their short names to kubernetes.core.
		return plugin, true
	case plugin == "oc" || strings.HasPrefix(plugin, "openshift_"):
		return plugin, isOKD
	default:
		return plugin, !isOKD
	}
}
