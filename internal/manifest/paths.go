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

// maxEntries bounds the files and folders that one path may lead through.
const maxEntries = 50_000

var extensions = []string{".yaml", ".yml", ".json"}

// Source is a file of manifests, or a folder with a kustomization.
type Source struct {
	Path          string
	Kustomization bool
}

// Find returns what a file, a folder or a glob stands for, in the order of the names. Finding nothing is an error,
// which for a plain path that is missing is fs.ErrNotExist. A path that exists is never read as a glob.
func Find(path string, recursive bool) ([]Source, error) {
	matches := []string{path}
	if _, err := os.Stat(path); err != nil && strings.ContainsAny(path, "*?[") {
		if matches, err = glob(path); err != nil {
			return nil, err
		}
	}
	f := finder{recursive: recursive, seen: map[string]bool{}}
	for _, match := range matches {
		if err := f.add(match); err != nil {
			return nil, err
		}
	}
	switch {
	case len(f.found) > 0:
		return f.found, nil
	case recursive:
		return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file: check the path", path)
	}
	return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file: check the path, or set recursive: true to read its subfolders", path)
}

// glob follows the shell: [!a] excludes, and only a pattern that starts with a dot matches a hidden name.
func glob(pattern string) ([]string, error) {
	if strings.Contains(pattern, "**") {
		return nil, fmt.Errorf("%s: ** is not supported; name the folder, and set recursive: true", pattern)
	}
	pattern = filepath.Clean(pattern)
	matches := []string{"."}
	if filepath.IsAbs(pattern) {
		matches[0] = "/"
	}
	for part := range strings.SplitSeq(strings.TrimPrefix(pattern, "/"), "/") {
		var next []string
		for _, folder := range matches {
			found, err := matchesIn(folder, part)
			if errors.Is(err, filepath.ErrBadPattern) {
				return nil, fmt.Errorf("%s is neither a file nor a glob such as manifests/*.yml: %w", pattern, err)
			} else if err != nil {
				return nil, err
			}
			next = append(next, found...)
		}
		if matches = next; len(matches) > maxEntries {
			return nil, fmt.Errorf("%s passes the limit of %d files and folders: name a narrower path", pattern, maxEntries)
		}
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("Could not find or access '%s': no file matches it", pattern)
	}
	return matches, nil
}

// matchesIn fails where filepath.Glob would pass over a broken link or a closed folder, whose objects would then be pruned.
func matchesIn(folder, part string) (matches []string, err error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, err
	}
	names := []string{part}
	if strings.ContainsAny(part, `*?[\`) {
		entries, err := os.ReadDir(folder)
		if names = nil; err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if matched, err := filepath.Match(strings.ReplaceAll(part, "[!", "[^"), entry.Name()); err != nil {
				return nil, err
			} else if matched && (isHidden(part) || !isHidden(entry.Name())) {
				names = append(names, entry.Name())
			}
		}
	}
	for _, name := range names {
		path := filepath.Join(folder, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if _, err := os.Stat(path); err != nil {
			return nil, unreachable(path, err)
		}
		matches = append(matches, path)
	}
	return matches, nil
}

func unreachable(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is a link to nothing: mend it or remove it", path)
	}
	return err
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

type finder struct {
	recursive bool
	found     []Source
	// seen holds the folders by their real paths, since links may form a loop.
	seen    map[string]bool
	entries int
}

func (f *finder) add(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	} else if !info.IsDir() {
		f.found = append(f.found, Source{Path: path})
		return nil
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || f.seen[resolved] {
		return err
	}
	f.seen[resolved] = true
	if kustomize.IsKustomization(path) {
		f.found = append(f.found, Source{Path: path, Kustomization: true})
		return nil
	}
	return f.addContent(path)
}

func (f *finder) addContent(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if f.entries += len(entries); f.entries > maxEntries {
		return fmt.Errorf("reading %s passes the limit of %d files and folders: name a narrower path", folder, maxEntries)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		wanted := slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			wanted = f.recursive
		} else if err != nil && (wanted || f.recursive) && !isHidden(entry.Name()) {
			return unreachable(path, err)
		}
		if wanted && !isHidden(entry.Name()) {
			if err := f.add(path); err != nil {
				return err
			}
		}
	}
	return nil
}
