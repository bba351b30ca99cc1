package install

import (
	"io/fs"
	"path"
	"slices"
	"strings"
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

func (t tree) stageDropIn(name string, current owner, o Options) error {
	folder := t.staged(name)
	routes, err := dropInRouting(o.Collection, name)
	if err != nil {
		return err
	}
	hidden, err := t.findOriginal(name, current, o.Ansible.SearchPaths())
	if err != nil {
		return err
	}
	if err := hidden.linkInto(folder, routes); err != nil {
		return err
	}
	if lacksActionRouting(o.Ansible.Version) {
		routes.RequiresAnsible = legacyRequirement
		err = stageLegacyDropIn(folder, name, routes, o)
	} else {
		err = t.stageModules(name, routes, o)
	}
	if err != nil {
		return err
	}
	// Other collections import the lookups, which a redirect does not serve.
	if err := stageShims(folder, name, "lookup", routes.Plugins["lookup"]); err != nil {
		return err
	}
	routes.addRemoved(name)
	if err := routes.write(folder); err != nil {
		return err
	}
	if err := writeGalaxyFile(folder, name, hidden); err != nil {
		return err
	}
	return writeMarker(folder, o.Version)
}

// dropInRouting redirects each name that a drop-in offers to the plugin of kubeplay.core.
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
	for group, members := range own.ActionGroups {
		redirects.ActionGroups[group] = groupMembers(name, members)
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

// groupMembers names each module of a group in this collection, or else in one that has it.
func groupMembers(collection string, modules []any) []any {
	names := []any{}
	for _, member := range modules {
		module, _ := member.(string)
		if name, offered := dropInName(collection, module); offered {
			names = append(names, name)
		} else if slices.Contains(okdNames, collection) {
			names = append(names, dropIns[0]+"."+name)
		} else {
			names = append(names, okdNames[0]+"."+name)
		}
	}
	return names
}

// Replaces says whether a drop-in takes this collection's name.
func Replaces(collection string) bool { return slices.Contains(dropIns, collection) }

// ModuleNames gives our module for each full name that a playbook may use.
func ModuleNames(collection fs.FS) (map[string]string, error) {
	own, err := readRouting(collection)
	names := map[string]string{}
	for module := range own.Plugins["modules"] {
		names[core+"."+module] = module
		for _, dropIn := range dropIns {
			if name, offered := dropInName(dropIn, module); offered {
				names[dropIn+"."+name] = module
			}
		}
	}
	return names, err
}

// Groups lists the members of each of our action groups.
func Groups(collection fs.FS) (map[string][]any, error) {
	own, err := readRouting(collection)
	return own.ActionGroups, err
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
