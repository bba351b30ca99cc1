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

// checkImporters names each collection that imports Python which the drop-ins in use cannot supply.
func checkImporters(check *Check, paths []string, used map[string]collection) {
	check.pass("")
	if len(used) == 0 {
		return
	}
	var remedies []string
	others := otherCollections(paths)
	for _, name := range slices.Sorted(maps.Keys(others)) {
		lacking, found := firstLacking(others[name], used)
		if !found {
			continue
		}
		remedy := "Run `kubeplay uninstall`, and `kubeplay install` without --drop-in, where " + name + " is needed."
		if dropIn := used[lacking.Collection]; lacking.IsLinked() {
			remedy = fmt.Sprintf("Run `ansible-galaxy collection install --force %s`, and then %s, which links to its Python.",
				lacking.Collection, installCommand(dropIn.path, true))
		}
		if !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
		check.fail(fmt.Sprintf("%s imports %s, which the drop-in lacks.", name, lacking), strings.Join(remedies, " "))
	}
}

// otherCollections gives the folder that Ansible takes for each collection but ours.
func otherCollections(paths []string) map[string]string {
	folders := map[string]string{}
	for _, root := range slices.Backward(paths) {
		found, _ := fs.Glob(os.DirFS(root), "ansible_collections/*/*/plugins")
		for _, plugins := range found {
			parts := strings.Split(plugins, "/")
			folders[parts[1]+"."+parts[2]] = filepath.Join(root, path.Dir(plugins))
		}
	}
	maps.DeleteFunc(folders, func(name, folder string) bool {
		return name == core || slices.Contains(dropIns, name) && install.StatedVersion(folder, "MANIFEST.json") == ""
	})
	return folders
}

func firstLacking(folder string, used map[string]collection) (lacking install.Import, found bool) {
	// What cannot be read here, Ansible cannot load either.
	_ = fs.WalkDir(os.DirFS(folder), "plugins", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path.Ext(name) != ".py" {
			return nil
		}
		source, _ := file.Read(filepath.Join(folder, name))
		for _, statement := range install.Imports(source) {
			if dropIn, replaced := used[statement.Collection]; replaced && !statement.WorksIn(dropIn.folder) {
				lacking = statement
				found = true
				return fs.SkipAll
			}
		}
		return nil
	})
	return lacking, found
}
