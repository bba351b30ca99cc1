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
	path    string // the collections path that holds dir
	dir     string
	version string
	rank    int // the position of path in Ansible's search order
	dropIn  bool
	info    os.FileInfo // identifies dir when several paths lead to it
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

// findCopies returns each copy of a collection once, in the order of the paths.
// Ansible loads the first one, even if its directory is empty.
func findCopies(paths []string, name string) []collection {
	var copies []collection
	for rank, path := range paths {
		if full, err := filepath.Abs(path); err == nil {
			path = full
		}
		dir := filepath.Join(path, "ansible_collections", strings.Replace(name, ".", "/", 1))
		info, err := os.Stat(dir)
		if err != nil || !info.IsDir() {
			continue
		}
		if slices.ContainsFunc(copies, func(c collection) bool { return os.SameFile(c.info, info) }) {
			continue
		}
		// A manifest next to our install marker means that another collection was unpacked over it.
		manifest := install.StatedVersion(dir, "MANIFEST.json")
		marker := install.StatedVersion(dir, ".kubeplay-install.json")
		copies = append(copies, collection{
			path:    path,
			dir:     dir,
			rank:    rank,
			info:    info,
			version: cmp.Or(manifest, marker, install.StatedVersion(dir, "galaxy.yml")),
			dropIn:  name != core && marker != "" && manifest == "",
		})
	}
	return copies
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
