package install

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Temporary installs the drop-ins in o.Path, a temporary directory that the caller owns.
// It returns the environment variables that put that directory first on Ansible's search paths.
func Temporary(ctx context.Context, o Options) ([]string, error) {
	o.DropIn = true
	o.LinkBinary = true
	name := "ANSIBLE_COLLECTIONS_PATH"
	if lacksRouting(o.Ansible.Version) {
		name += "S"
	}
	variables := []string{pathVariable(name, append([]string{o.Path}, o.Ansible.CollectionsPaths...))}
	for pluginType, dirs := range pluginPaths(&o.Ansible) {
		*dirs = append([]string{filepath.Join(o.Path, pluginType)}, *dirs...)
		variables = append(variables, pathVariable("ANSIBLE_"+strings.ToUpper(pluginType)+"_PLUGINS", *dirs))
	}
	return variables, Install(ctx, o, io.Discard)
}

func pathVariable(name string, dirs []string) string {
	return name + "=" + strings.Join(dirs, string(os.PathListSeparator))
}

// CheckUnshadowed returns an error if a playbook's directory holds a collection that Ansible would load in place of a drop-in.
func CheckUnshadowed(playbookDir string) error {
	local := tree{root: filepath.Join(playbookDir, "collections")}
	for _, name := range dropIns {
		if current, _ := ownerOf(local.installed(name)); current == ownerForeign && isDir(local.installed(name)) {
			return fmt.Errorf("%s would shadow the drop-in, since Ansible looks next to the playbook first, so nothing was run. "+
				"Move that directory away for this run, "+
				"or use `kubeplay install --drop-in --collections-path %s`, which `kubeplay uninstall` undoes",
				local.installed(name), local.root)
		}
	}
	return nil
}
