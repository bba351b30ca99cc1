package install

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxMetadataBytes limits the size of a file that StatedVersion reads.
const maxMetadataBytes = 1 << 20

// writeGalaxyFile writes a drop-in's galaxy.yml, since `ansible-galaxy --upgrade` fails on a collection with no version.
// The version is that of the original which the drop-in hides, or else the newest release whose options kubeplay has.
// A MANIFEST.json cannot be used for this, because it marks a directory as foreign.
func writeGalaxyFile(dir, name string, hidden original) error {
	version := "6.6.0"
	if slices.Contains(okdNames, name) {
		version = "5.0.0"
	}
	if hidden.currentDir != "" {
		version = cmp.Or(StatedVersion(hidden.currentDir, "MANIFEST.json"), StatedVersion(hidden.currentDir, "galaxy.yml"), version)
	}
	namespace, collection, _ := strings.Cut(name, ".")
	return writeYAML(filepath.Join(dir, "galaxy.yml"), map[string]any{
		"namespace":   namespace,
		"name":        collection,
		"version":     version,
		"readme":      "README.md",
		"authors":     []string{"The kubeplay maintainers"},
		"description": "kubeplay's drop-in for " + name,
	})
}

// StatedVersion returns the version in a collection's manifest, galaxy.yml or marker.
// It returns "" if the file is missing or damaged.
func StatedVersion(dir, file string) string {
	path := filepath.Join(dir, file)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxMetadataBytes {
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
