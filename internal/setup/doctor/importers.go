package doctor

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kubeplay/internal/base/file"
	"kubeplay/internal/setup/install"
)

// checkImporters fails the check for each other collection that imports Python code which the drop-ins in use don't provide.
func checkImporters(check *Check, paths []string, used map[string]collection) {
	check.pass("")
	if len(used) == 0 {
		return
	}
	var remedies []string
	others := otherCollections(paths)
	for _, name := range slices.Sorted(maps.Keys(others)) {
		missing, found := firstMissingImport(others[name], used)
		if !found {
			continue
		}
		remedy := "Run `kubeplay uninstall`, and `kubeplay install` without --drop-in, where " + name + " is needed."
		if dropIn := used[missing.Collection]; missing.IsLinked() {
			remedy = fmt.Sprintf("Run `ansible-galaxy collection install --force %s`, and then %s, which links to its Python.",
				missing.Collection, installCommand(dropIn.path, true))
		}
		if !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
		check.fail(fmt.Sprintf("%s imports %s, which the drop-in lacks.", name, missing), strings.Join(remedies, " "))
	}
}

// otherCollections returns the directory that Ansible loads for each collection, by name. It omits kubeplay.core and the drop-ins.
func otherCollections(paths []string) map[string]string {
	dirs := map[string]string{}
	for _, root := range slices.Backward(paths) {
		found, _ := fs.Glob(os.DirFS(root), "ansible_collections/*/*/plugins")
		for _, plugins := range found {
			parts := strings.Split(plugins, "/")
			dirs[parts[1]+"."+parts[2]] = filepath.Join(root, path.Dir(plugins))
		}
	}
	maps.DeleteFunc(dirs, func(name, dir string) bool {
		isDropIn := slices.Contains(dropIns, name) && install.StatedVersion(dir, "MANIFEST.json") == ""
		return name == core || isDropIn
	})
	return dirs
}

// firstMissingImport returns the first import in a collection's plugins that a drop-in in use does not provide.
func firstMissingImport(dir string, used map[string]collection) (missing install.Import, found bool) {
	// What cannot be read here, Ansible cannot load either.
	_ = fs.WalkDir(os.DirFS(dir), "plugins", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path.Ext(name) != ".py" {
			return nil
		}
		source, _ := file.Read(filepath.Join(dir, name))
		for _, statement := range install.Imports(source) {
			if dropIn, replaced := used[statement.Collection]; replaced && !statement.WorksIn(dropIn.dir) {
				missing = statement
				found = true
				return fs.SkipAll
			}
		}
		return nil
	})
	return missing, found
}
