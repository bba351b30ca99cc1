package install

import (
	"maps"
	"slices"
	"strings"

	"kubeplay/internal/setup/controller"
)

const legacyRequirement = ">=2.9.0,<2.13.0"

// lacksActionRouting says that each module needs an action file of its own name.
func lacksActionRouting(version controller.Version) bool { return version.Before(2, 13) }

// lacksRouting says that meta/runtime.yml is not read at all, and that the bare names are Ansible's own plugins.
func lacksRouting(version controller.Version) bool { return version.Before(2, 10) }

// stageLegacyCore drops the routing, so that a newer Ansible too goes through the action files, which turn it away.
func stageLegacyCore(folder string, o Options) error {
	own, err := readRouting(o.Collection)
	if err != nil {
		return err
	}
	for module := range own.Plugins["modules"] {
		if err := stageShim(folder, core, "action", module, module); err != nil {
			return err
		}
	}
	return routing{RequiresAnsible: legacyRequirement, ActionGroups: own.ActionGroups}.write(folder)
}

// stageLegacyDropIn backs redirects with files, and spells out the groups, which an old Ansible cannot extend.
func stageLegacyDropIn(folder, collection string, redirects routing, o Options) error {
	own, err := readRouting(o.Collection)
	if err != nil {
		return err
	}
	for pluginType, routes := range redirects.Plugins {
		if pluginType == "modules" {
			pluginType = "action"
		} else if !lacksRouting(o.Ansible.Version) || !slices.Contains(pluginTypes, pluginType) {
			continue
		}
		for name, to := range routes {
			if err := stageShim(folder, collection, pluginType, name, strings.TrimPrefix(to.Redirect, core+".")); err != nil {
				return err
			}
		}
	}
	redirects.RequiresAnsible = legacyRequirement
	for group, members := range own.ActionGroups {
		redirects.ActionGroups[group] = legacyMembers(collection, members)
	}
	return redirects.write(folder)
}

// legacyMembers names each module of a group in this collection, or else in one that has it.
func legacyMembers(collection string, modules []any) []any {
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

// bareShims lists the bare names that this Ansible would not send to the drop-in by itself.
func bareShims(o Options) ([]shim, error) {
	bare := func(pluginType, name string) shim {
		return shim{Type: pluginType, Name: name, Target: name, Bare: true}
	}
	shims := []shim{bare("connection", "kubernetes")}
	if lacksRouting(o.Ansible.Version) {
		shims = append(shims, bare("connection", "kubectl"), bare("connection", "oc"), bare("lookup", "k8s"),
			bare("inventory", "k8s"), bare("inventory", "openshift"), bare("filter", "k8s_config_resource_name"))
	}
	if !lacksActionRouting(o.Ansible.Version) {
		return shims, nil
	}
	own, err := readRouting(o.Collection)
	for _, module := range slices.Sorted(maps.Keys(own.Plugins["modules"])) {
		// Plain `helm` is another module there, for Helm 2, and `kubeconfig` may well be the user's own.
		if strings.HasPrefix(module, "k8s") {
			shims = append(shims, bare("action", module))
		}
	}
	return shims, err
}
