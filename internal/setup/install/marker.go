package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const (
	markerFile = ".kubeplay-install.json"
	// markerFormat is the version of the marker's format, and of the naming of backups.
	markerFormat = 1
)

// marker is the content of the file that marks a collection's directory as ours to replace or delete.
type marker struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
}

// owner says who wrote the collection that is installed under a name.
type owner int

const (
	ownerNone owner = iota
	ownerKubeplay
	ownerForeign
)

func writeMarker(dir, version string) error {
	text, err := json.Marshal(marker{Format: markerFormat, Version: version})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, markerFile), append(text, '\n'), fileMode)
}

// owners returns the owner of each collection that an install can write, by name.
func (t tree) owners() (map[string]owner, error) {
	owners := map[string]owner{}
	for _, name := range collections {
		found, err := ownerOf(t.installed(name))
		if err != nil {
			return nil, err
		}
		owners[name] = found
	}
	return owners, nil
}

// ownerOf returns the owner of a collection's directory. A doubtful one counts as foreign, since only ours are deleted.
func ownerOf(dir string) (owner, error) {
	info, err := os.Lstat(dir)
	if os.IsNotExist(err) {
		return ownerNone, nil
	}
	if err != nil {
		return ownerForeign, fmt.Errorf("cannot tell what is installed: %w", err)
	}
	m, marked := readMarker(dir)
	if !info.IsDir() || !marked {
		return ownerForeign, nil
	}
	if m.Format > markerFormat {
		return ownerForeign, fmt.Errorf("%s was written by kubeplay %s in a newer format (%d): uninstall it with that release first",
			dir, m.Version, m.Format)
	}
	// We write no manifest, so one means that another collection was unpacked over ours.
	if _, err := os.Lstat(filepath.Join(dir, "MANIFEST.json")); err == nil {
		return ownerForeign, nil
	}
	return ownerKubeplay, nil
}

// readMarker returns the marker in dir, and whether there is a valid one.
func readMarker(dir string) (marker, bool) {
	var m marker
	text, err := os.ReadFile(filepath.Join(dir, markerFile))
	marked := err == nil && json.Unmarshal(text, &m) == nil && m.Format > 0
	return m, marked
}
