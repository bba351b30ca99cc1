package doctor

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxMetadata = 1 << 20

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
		manifest, marker := statedVersion(folder, "MANIFEST.json"), statedVersion(folder, ".kubeplay-install.json")
		copies = append(copies, collection{
			path: path, folder: folder, rank: rank, info: info,
			version: cmp.Or(manifest, marker, statedVersion(folder, "galaxy.yml")),
			dropIn:  name != core && marker != "" && manifest == "",
		})
	}
	return copies
}

// statedVersion returns "" for a file that is missing or damaged.
func statedVersion(folder, file string) string {
	path := filepath.Join(folder, file)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxMetadata {
		return ""
	}
	var stated struct {
		Version string
		Info    struct{ Version string } `yaml:"collection_info"`
	}
	if text, err := os.ReadFile(path); err != nil || yaml.Unmarshal(text, &stated) != nil {
		return ""
	}
	return cmp.Or(stated.Info.Version, stated.Version)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
