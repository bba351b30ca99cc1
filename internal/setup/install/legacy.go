package install

import (
	"maps"
	"os"
	"slices"
	"strings"

	"kubeplay/internal/setup/controller"
)

// legacyRequirement is the requires_ansible of an install for Ansible before 2.13. IsLegacy recognises the layout by it.
const legacyRequirement = ">=2.9.0,<2.13.0"

// lacksActionRouting reports whether this Ansible needs an action file for each
// module, because it cannot route modules to one action.
func lacksActionRouting(version controller.Version) bool { return version.Before(2, 13) }

// lacksRouting reports whether this Ansible ignores meta/runtime.yml. Such a version has its own plugins under the bare names.
func lacksRouting(version controller.Version) bool { return version.Before(2, 10) }

// stageLegacyCore adds an action file for each module to a staged kubeplay.core.
// It drops the plugin routing, so that a newer Ansible also loads those files, which reject it.
func stageLegacyCore(dir string, o Options) error {
	own, err := readRouting(o.Collection)
	if err != nil {
		return err
	}
	for module := range own.Plugins["modules"] {
		if err := stageShim(dir, core, "action", module, module); err != nil {
			return err
		}
	}
	return routing{RequiresAnsible: legacyRequirement, ActionGroups: own.ActionGroups}.write(dir)
}

// stageLegacyDropIn writes a shim for each redirect that this Ansible does not
// follow: those of modules, and on 2.9 those of all plugins.
func stageLegacyDropIn(dir, collection string, redirects routing, o Options) error {
	if err := stageShims(dir, collection, "action", redirects.Plugins["modules"]); err != nil {
		return err
	}
	if !lacksRouting(o.Ansible.Version) {
		return nil
	}
	for _, pluginType := range pluginTypes {
		if err := stageShims(dir, collection, pluginType, redirects.Plugins[pluginType]); err != nil {
			return err
		}
	}
	return nil
}

// IsLegacy reports whether the collection in dir was installed for an Ansible older than 2.13.
func IsLegacy(dir string) bool {
	routes, err := readRouting(os.DirFS(dir))
	return err == nil && routes.RequiresAnsible == legacyRequirement
}

// bareShims returns a shim for each bare name that this Ansible would not route to the drop-in by itself.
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
