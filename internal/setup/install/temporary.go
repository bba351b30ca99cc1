package install

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Temporary installs the drop-ins in a folder of the caller's, and returns the variables that put it first on Ansible's paths.
func Temporary(ctx context.Context, o Options) ([]string, error) {
	o.DropIn = true
	o.LinkProgram = true
	name := "ANSIBLE_COLLECTIONS_PATH"
	if lacksRouting(o.Ansible.Version) {
		name += "S"
	}
	variables := []string{pathVariable(name, append([]string{o.Path}, o.Ansible.CollectionsPaths...))}
	for pluginType, folders := range pluginPaths(&o.Ansible) {
		*folders = append([]string{filepath.Join(o.Path, pluginType)}, *folders...)
		variables = append(variables, pathVariable("ANSIBLE_"+strings.ToUpper(pluginType)+"_PLUGINS", *folders))
	}
	return variables, Install(ctx, o, io.Discard)
}

func pathVariable(name string, folders []string) string {
	return name + "=" + strings.Join(folders, string(os.PathListSeparator))
}

// CheckUnshadowed fails if a playbook's folder holds a collection that Ansible would take in place of a drop-in.
func CheckUnshadowed(playbookFolder string) error {
	beside := tree{root: filepath.Join(playbookFolder, "collections")}
	for _, name := range dropIns {
		if holder, _ := ownerOf(beside.installed(name)); holder == foreign && isFolder(beside.installed(name)) {
			return fmt.Errorf("%s would shadow the drop-in, since Ansible looks beside the playbook first, so nothing was run. "+
				"Move that folder away for this run, or use `kubeplay install --drop-in --collections-path %s`, which `kubeplay uninstall` undoes",
				beside.installed(name), beside.root)
		}
	}
	return nil
}
