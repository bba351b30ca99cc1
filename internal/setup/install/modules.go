package install

import (
	"bytes"
	"fmt"
	"io/fs"
	"path/filepath"
)

// preload has the controller load the action, as the same file of kubeplay.core does.
const preload = writtenBy + "import ansible_collections." + core + ".plugins.modules\n"

// moduleTail serves an action of another collection that runs the module's file.
// It defines no main, which ansible-lint would call.
const moduleTail = `
if __name__ == "__main__":
    from ansible_collections.` + core + `.plugins.module_utils.wrapped import run

    run(%q, %q, %+q)
`

// stageModules turns the redirects of modules into files of the drop-in's own, since ansible-lint refuses a
// redirected name. Each also gets an action file, which other collections import or route to.
func (t tree) stageModules(collection string, routes routing, o Options) error {
	folder := t.staged(collection)
	if err := stageShims(folder, collection, "lent", routes.Plugins["modules"]); err != nil {
		return err
	}
	for name, to := range routes.Plugins["modules"] {
		text, err := fs.ReadFile(o.Collection, "plugins/modules/"+to.target()+".py")
		if err != nil {
			return err
		}
		text = bytes.Replace(text, []byte("\nmodule: "+to.target()+"\n"), []byte("\nmodule: "+name+"\n"), 1)
		text = fmt.Appendf(text, moduleTail, to.target(), o.Version, programIn(t.installed(core)))
		if err := writeFile(filepath.Join(folder, "plugins", "modules", name+".py"), text); err != nil {
			return err
		}
		routes.set("modules", name, route{Action: core + ".task"})
	}
	for group, members := range routes.ActionGroups {
		extension := map[string][]string{"extend_group": {core + "." + group}}
		routes.ActionGroups[group] = append(members, map[string]any{"metadata": extension})
	}
	return writeFile(filepath.Join(folder, "plugins", "modules", "__init__.py"), []byte(preload))
}
