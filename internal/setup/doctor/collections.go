package doctor

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kubeplay/internal/setup/install"
)

// collection is one copy of a collection.
type collection struct {
	// path is the collections path that holds folder, and rank its place in Ansible's search.
	path, folder, version string
	rank                  int
	dropIn                bool
	info                  os.FileInfo
}

func (c collection) String() string {
	switch {
	case c.dropIn:
		return "kubeplay's drop-in " + c.version
	case c.version == "":
		return "a copy of no known version"
	}
	return "version " + c.version
}

// findCopies returns each copy once, in the order of the paths. Ansible takes the first folder, even an empty one.
func findCopies(paths []string, name string) []collection {
	var copies []collection
	for rank, path := range paths {
		if full, err := filepath.Abs(path); err == nil {
			path = full
		}
		folder := filepath.Join(path, "ansible_collections", strings.Replace(name, ".", "/", 1))
		info, err := os.Stat(folder)
		if err != nil || !info.IsDir() || slices.ContainsFunc(copies, func(c collection) bool { return os.SameFile(c.info, info) }) {
			continue
		}
		// A manifest beside install's marker means that another collection was unpacked over it.
		manifest := install.StatedVersion(folder, "MANIFEST.json")
		marker := install.StatedVersion(folder, ".kubeplay-install.json")
		copies = append(copies, collection{
			path: path, folder: folder, rank: rank, info: info,
			version: cmp.Or(manifest, marker, install.StatedVersion(folder, "galaxy.yml")),
			dropIn:  name != core && marker != "" && manifest == "",
		})
	}
	return copies
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
