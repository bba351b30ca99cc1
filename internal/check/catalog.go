package check

import (
	"io/fs"
	"slices"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/setup/install"
)

const core = "kubeplay.core"

// catalog is what the collection offers.
type catalog struct {
	// modules has our module for each full name.
	modules map[string]string
	// options has each module's options by every spelling.
	options map[string]map[string]string
	groups  map[string][]any
}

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

// resolve says whether a name would lead to kubeplay, and gives the module, which is "" if there is none.
func (c *checker) resolve(name string, collections []string) (module string, ours bool) {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "ansible.builtin."), "ansible.legacy.")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		return c.modules[name], install.Replaces(name[:dot]) || name[:dot] == core
	}
	for _, collection := range collections {
		if module, known := c.modules[collection+"."+name]; known {
			return module, true
		}
	}
	// A role's collections may be named where this check does not look, so only names that others use too need them.
	if c.ownModules[name] || name == "helm" || name == "kubeconfig" {
		return "", false
	}
	module = c.modules[core+"."+name]
	return module, module != "" || install.Successor(name) != ""
}

// reaches says whether a key of module_defaults is a group that holds the module.
func (c catalog) reaches(key, module string) bool {
	group, isGroup := strings.CutPrefix(key, "group/")
	dot := strings.LastIndexByte(group, '.')
	if !isGroup || dot >= 0 && !install.Replaces(group[:dot]) && group[:dot] != core {
		return false
	}
	return slices.Contains(c.groups[group[dot+1:]], any(module))
}
