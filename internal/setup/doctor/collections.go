package doctor

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kubeplay"
	"kubeplay/internal/setup/install"
)

// collection is one copy of a collection.
type collection struct {
	path    string // the collections path that holds dir
	dir     string
	version string
	buildID string // empty in a copy that holds kubeplay's source, or is older than 0.3.0
	rank    int    // the position of path in Ansible's search order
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
	return "version " + c.build()
}

// build returns the copy's version, with its build ID if it has one.
func (c collection) build() string {
	if c.buildID == "" {
		return c.version
	}
	return kubeplay.NameBuild(c.version, c.buildID)
}

// isOf reports whether the copy belongs to a build, as far as it says.
func (c collection) isOf(build string) bool { return strings.HasPrefix(build+" ", c.build()+" ") }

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
		buildID, _ := os.ReadFile(filepath.Join(dir, kubeplay.BuildIDFile))
		copies = append(copies, collection{
			buildID: strings.TrimSpace(string(buildID)),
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
