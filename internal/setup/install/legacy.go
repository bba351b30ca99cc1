package install

import (
	"maps"
	"os"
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

// stageLegacyDropIn backs redirects with files.
func stageLegacyDropIn(folder, collection string, redirects routing, o Options) error {
	if err := stageShims(folder, collection, "action", redirects.Plugins["modules"]); err != nil || !lacksRouting(o.Ansible.Version) {
		return err
	}
	for _, pluginType := range pluginTypes {
		if err := stageShims(folder, collection, pluginType, redirects.Plugins[pluginType]); err != nil {
			return err
		}
	}
	return nil
}

// IsLegacy says whether a collection's folder was written for an Ansible older than 2.13.
func IsLegacy(folder string) bool {
	routes, err := readRouting(os.DirFS(folder))
	return err == nil && routes.RequiresAnsible == legacyRequirement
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
