package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kubeplay/internal/manifest/kustomize"
)

// maxEntries bounds the files and directories that one path may lead through.
const maxEntries = 50_000

var extensions = []string{".yaml", ".yml", ".json"}

// Source is a file of manifests, or a directory with a kustomization.
type Source struct {
	Path          string
	Kustomization bool
}

// Finder expands paths into sources. It records what it skipped, for CheckComplete.
type Finder struct {
	// Recursive reads the subdirectories of a directory too.
	Recursive bool
	Exclude   Exclusions

	// found holds the sources of all calls to Find.
	found []Source
	// These are the skipped paths that may hold manifests.
	emptyDirectories, templates, unreadDirectories []string

	// seen holds the directories of one call by their real paths, since links may form a loop.
	seen map[string]bool
	// entries counts the directory entries that one call has read, up to maxEntries.
	entries int
}

// Find returns the sources in a file, a directory or a glob, sorted by name. Finding nothing is an error, which is
// fs.ErrNotExist for a missing plain path. A path that exists is never read as a glob. A file that is named directly and also
// excluded gives no sources and no error.
func (f *Finder) Find(path string) ([]Source, error) {
	matches := []string{path}
	switch info, err := os.Stat(path); {
	case err != nil && strings.ContainsAny(path, "*?["):
		matches, err = f.glob(path)
		if err != nil {
			return nil, err
		}
	case err == nil && !info.IsDir() && f.Exclude.Match(path):
		return nil, nil
	}
	f.seen = map[string]bool{}
	f.entries = 0
	earlier := len(f.found)
	for _, match := range matches {
		if err := f.add(match); err != nil {
			return nil, err
		}
	}
	if len(f.found) > earlier {
		return slices.Clone(f.found[earlier:]), nil
	}
	remedy := "check the path"
	if len(f.Exclude) > 0 {
		remedy += " and exclude"
	}
	if !f.Recursive {
		remedy += ", or set recursive: true to read its subdirectories"
	}
	return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file: %s", path, remedy)
}

// explainBrokenLink explains the error from os.Stat for a directory entry that is a dangling symbolic link.
func explainBrokenLink(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is a link to nothing: fix it or remove it", path)
	}
	return err
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func isManifest(name string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// add adds the sources at a path: a file, a directory with a kustomization, or the contents of any other directory. A directory
// that this call to Find has already visited is skipped.
func (f *Finder) add(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		f.found = append(f.found, Source{Path: path})
		return nil
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || f.seen[resolved] {
		return err
	}
	f.seen[resolved] = true
	if file := kustomize.FileIn(path); file != "" && !f.Exclude.Match(file) {
		f.found = append(f.found, Source{Path: path, Kustomization: true})
		return nil
	}
	return f.addDirectory(path)
}

// addDirectory adds the entries of a directory, other than hidden and excluded ones.
func (f *Finder) addDirectory(directory string) error {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return err
	}
	f.entries += len(entries)
	if f.entries > maxEntries {
		return fmt.Errorf("reading %s passes the limit of %d files and directories: name a narrower path", directory, maxEntries)
	}
	f.noteIfEmpty(directory)
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		if isHidden(entry.Name()) || f.Exclude.Match(path) {
			continue
		}
		if err := f.addEntry(path); err != nil {
			return err
		}
	}
	return nil
}

// addEntry adds one entry of a directory if it is a manifest, or a subdirectory to recurse into. It records a template or an
// unread subdirectory for CheckComplete.
func (f *Finder) addEntry(path string) error {
	switch info, err := os.Stat(path); {
	case err != nil && (isManifest(path) || f.Recursive):
		return explainBrokenLink(path, err)
	case err != nil:
		// It is not a manifest, and would not be read even if it were a directory.
	case info.IsDir() && !f.Recursive:
		f.unreadDirectories = append(f.unreadDirectories, path)
	case info.IsDir() || isManifest(path):
		return f.add(path)
	case isTemplate(path):
		f.templates = append(f.templates, path)
	}
	return nil
}
