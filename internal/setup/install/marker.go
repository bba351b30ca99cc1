package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const (
	markerFile = ".kubeplay-install.json"
	// markerFormat covers the marker and the naming of what is moved aside.
	markerFormat = 1
)

// marker says that a collection's folder is ours to replace or delete.
type marker struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
}

type owner int

const (
	nobody owner = iota
	ours
	foreign
)

func writeMarker(folder, version string) error {
	text, err := json.Marshal(marker{Format: markerFormat, Version: version})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, markerFile), append(text, '\n'), fileMode)
}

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

// ownerOf calls a folder foreign whenever there is doubt, since only ours are deleted.
func ownerOf(folder string) (owner, error) {
	info, err := os.Lstat(folder)
	if os.IsNotExist(err) {
		return nobody, nil
	}
	if err != nil {
		return foreign, fmt.Errorf("cannot tell what is installed: %w", err)
	}
	m, marked := readMarker(folder)
	if !info.IsDir() || !marked {
		return foreign, nil
	}
	if m.Format > markerFormat {
		return foreign, fmt.Errorf("%s was written by kubeplay %s in a newer format (%d): uninstall it with that release first",
			folder, m.Version, m.Format)
	}
	// We write no manifest, so one means that another collection was unpacked over ours.
	if _, err := os.Lstat(filepath.Join(folder, "MANIFEST.json")); err == nil {
		return foreign, nil
	}
	return ours, nil
}

func readMarker(folder string) (marker, bool) {
	var m marker
	text, err := os.ReadFile(filepath.Join(folder, markerFile))
	marked := err == nil && json.Unmarshal(text, &m) == nil && m.Format > 0
	return m, marked
}
