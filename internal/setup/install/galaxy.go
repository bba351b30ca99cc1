package install

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxMetadata = 1 << 20

// writeGalaxyFile lets ansible-galaxy take the drop-in for the copy that it hides, or else for the newest release
// whose options kubeplay has. Without a version, `--upgrade` fails. A MANIFEST.json would mark the directory as foreign.
func writeGalaxyFile(folder, name string, hidden original) error {
	version := "6.6.0"
	if slices.Contains(okdNames, name) {
		version = "5.0.0"
	}
	if hidden.now != "" {
		version = cmp.Or(StatedVersion(hidden.now, "MANIFEST.json"), StatedVersion(hidden.now, "galaxy.yml"), version)
	}
	namespace, collection, _ := strings.Cut(name, ".")
	return writeYAML(filepath.Join(folder, "galaxy.yml"), map[string]any{
		"namespace": namespace, "name": collection, "version": version,
		"readme": "README.md", "authors": []string{"The kubeplay maintainers"},
		"description": "kubeplay's drop-in for " + name,
	})
}

// StatedVersion reads the version in a collection's manifest, galaxy.yml or marker. It is "" for a file that is missing or damaged.
func StatedVersion(folder, file string) string {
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
