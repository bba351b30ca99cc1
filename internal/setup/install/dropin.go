package install

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// okdNames are two names for one collection. The second is Red Hat's supported build of the first.
var okdNames = []string{"community.okd", "redhat.openshift"}

var (
	// dropIns are the collections that kubeplay replaces.
	dropIns = append([]string{"kubernetes.core", "community.kubernetes"}, okdNames...)
	// collections lists everything that an install can write, in the order of removal:
	// the drop-ins before the collection that they redirect to.
	collections = append(slices.Clone(dropIns), core)

	// pluginTypes are the types whose files each hold one plugin of the file's name.
	// Modules are taken from the routing instead, which lists just those that a playbook may name.
	pluginTypes = []string{"connection", "filter", "inventory", "lookup"}
)

// stageDropIn writes into the staging directory a drop-in: a collection that takes name and redirects its plugins to kubeplay.core.
// current is the owner of the copy that is installed now.
func (t tree) stageDropIn(name string, current owner, o Options) error {
	dir := t.staged(name)
	routes, err := dropInRouting(o.Collection, name)
	if err != nil {
		return err
	}
	hidden, err := t.findOriginal(name, current, o.Ansible.SearchPaths())
	if err != nil {
		return err
	}
	if err := hidden.linkInto(dir, routes); err != nil {
		return err
	}
	if lacksActionRouting(o.Ansible.Version) {
		routes.RequiresAnsible = legacyRequirement
		err = stageLegacyDropIn(dir, name, routes, o)
	} else {
		err = t.stageModules(name, routes, o)
	}
	if err != nil {
		return err
	}
	// Other collections import the lookups, which a redirect does not serve.
	if err := stageShims(dir, name, "lookup", routes.Plugins["lookup"]); err != nil {
		return err
	}
	routes.addTombstones(name)
	if err := routes.write(dir); err != nil {
		return err
	}
	if err := writeGalaxyFile(dir, name, hidden); err != nil {
		return err
	}
	return writeMarker(dir, o.Version)
}

// dropInRouting returns the routing of a drop-in, which redirects each name that it offers to the plugin of kubeplay.core.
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
		redirects.addRedirect(name, "modules", module)
	}
	for _, pluginType := range pluginTypes {
		files, err := fs.Glob(collection, "plugins/"+pluginType+"/[a-z]*.py")
		if err != nil {
			return routing{}, err
		}
		for _, file := range files {
			redirects.addRedirect(name, pluginType, strings.TrimSuffix(path.Base(file), ".py"))
		}
	}
	return redirects, nil
}

// groupMembers returns the members of an action group as a drop-in spells them.
// A module that the drop-in doesn't offer gets its fully qualified name in the one that does.
func groupMembers(collection string, modules []any) []any {
	names := []any{}
	for _, member := range modules {
		module, _ := member.(string)
		name, offered := dropInName(collection, module)
		switch {
		case offered:
			names = append(names, name)
		case slices.Contains(okdNames, collection):
			names = append(names, "kubernetes.core."+name)
		default:
			names = append(names, "community.okd."+name)
		}
	}
	return names
}

// Replaces reports whether kubeplay has a drop-in for the collection.
func Replaces(collection string) bool { return slices.Contains(dropIns, collection) }

// ModuleNames maps each fully qualified name that a playbook may use to the module of kubeplay.core that it runs.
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

// dropInName returns the name of one of our plugins in a drop-in, and whether that drop-in offers it.
func dropInName(collection, plugin string) (name string, offered bool) {
	isOKD := slices.Contains(okdNames, collection)
	switch {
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
