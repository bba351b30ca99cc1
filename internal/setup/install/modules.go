package install

import (
	"bytes"
	"fmt"
	"io/fs"
	"path/filepath"

	"kubeplay"
)

// modulesInit is a drop-in's plugins/modules/__init__.py.
// It makes the controller load the action, as the same file of kubeplay.core does.
const modulesInit = writtenBy + "import ansible_collections." + core + ".plugins.modules\n"

// moduleFooter is appended to a drop-in's module files, for an action of another collection that executes the file.
// It defines no main function, because ansible-lint would call that.
const moduleFooter = `
if __name__ == "__main__":
    from ansible_collections.` + core + `.plugins.module_utils.wrapped import run

    run(%q, %q, %+q)
`

// stageModules replaces a drop-in's module redirects with files of its own, since ansible-lint rejects a redirected name.
// Each module also gets an action file, which other collections import or route to.
func (t tree) stageModules(collection string, routes routing, o Options) error {
	dir := t.staged(collection)
	if err := stageShims(dir, collection, sharedAction, routes.Plugins["modules"]); err != nil {
		return err
	}
	for name, to := range routes.Plugins["modules"] {
		text, err := fs.ReadFile(o.Collection, "plugins/modules/"+to.target()+".py")
		if err != nil {
			return err
		}
		text = bytes.Replace(text, []byte("\nmodule: "+to.target()+"\n"), []byte("\nmodule: "+name+"\n"), 1)
		text = fmt.Appendf(text, moduleFooter, to.target(), kubeplay.NameBuild(o.Version, o.BuildID), binaryPath(t.installed(core)))
		if err := writeFile(filepath.Join(dir, "plugins", "modules", name+".py"), text); err != nil {
			return err
		}
		routes.set("modules", name, route{Action: core + ".task"})
	}
	for group, members := range routes.ActionGroups {
		extension := map[string][]string{"extend_group": {core + "." + group}}
		routes.ActionGroups[group] = append(members, map[string]any{"metadata": extension})
	}
	return writeFile(filepath.Join(dir, "plugins", "modules", "__init__.py"), []byte(modulesInit))
}
