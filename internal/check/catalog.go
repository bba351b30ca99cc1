package check

import (
	"io/fs"
	"slices"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/setup/install"
)

const core = "kubeplay.core"

// catalog lists the modules, options and action groups of the collection.
type catalog struct {
	// modules maps each fully qualified name to the module of kubeplay.core that it runs.
	modules map[string]string
	// options maps, for each module, every option name and alias to the option's own name.
	options map[string]map[string]string
	// groups has the members of each action group.
	groups map[string][]any
}

// readCatalog builds the catalog from the collection's routing and DOCUMENTATION blocks.
func readCatalog(collection fs.FS) (c catalog, err error) {
	c.modules, err = install.ModuleNames(collection)
	if err != nil {
		return c, err
	}
	c.options = map[string]map[string]string{}
	for name, module := range c.modules {
		if !strings.HasPrefix(name, core+".") {
			continue
		}
		spec, err := ansible.LoadSpec(collection, "plugins/modules/"+module+".py")
		if err != nil {
			return c, err
		}
		c.options[module] = map[string]string{}
		for option, details := range spec {
			for _, spelling := range append(details.Aliases, option) {
				c.options[module][spelling] = option
			}
		}
	}
	c.groups, err = install.Groups(collection)
	return c, err
}

// resolve returns the module that a task's action names, and whether kubeplay would handle that name.
// The module is "" for a name that kubeplay would handle but does not have. collections is the task's `collections` keyword.
func (c *checker) resolve(name string, collections []string) (module string, isKubeplay bool) {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "ansible.builtin."), "ansible.legacy.")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		return c.modules[name], install.Replaces(name[:dot]) || name[:dot] == core
	}
	for _, collection := range collections {
		if module, found := c.modules[collection+"."+name]; found {
			return module, true
		}
	}
	// The `collections` keyword may be set where this check does not look, so a short name is assumed to be ours.
	// The exceptions are the project's own modules, and the names that other collections also use.
	if c.localModules[name] || name == "helm" || name == "kubeconfig" {
		return "", false
	}
	module = c.modules[core+"."+name]
	return module, module != "" || install.Successor(name) != ""
}

// groupContains reports whether a key of module_defaults names one of our action groups, and that group contains the module.
func (c catalog) groupContains(key, module string) bool {
	group, isGroup := strings.CutPrefix(key, "group/")
	dot := strings.LastIndexByte(group, '.')
	inOtherCollection := dot >= 0 && !install.Replaces(group[:dot]) && group[:dot] != core
	if !isGroup || inOtherCollection {
		return false
	}
	return slices.Contains(c.groups[group[dot+1:]], any(module))
}
