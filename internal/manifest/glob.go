package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// glob returns the paths that match a pattern, less the excluded ones. It follows the shell: [!a] negates, and only a part that
// starts with a dot matches a hidden name. Matching nothing is an error.
func (f *Finder) glob(pattern string) ([]string, error) {
	if strings.Contains(pattern, "**") {
		return nil, fmt.Errorf("%s: ** is not supported; name the directory, and set recursive: true", pattern)
	}
	pattern = filepath.Clean(pattern)
	matches := []string{"."}
	if filepath.IsAbs(pattern) {
		matches[0] = "/"
	}
	parts := strings.Split(strings.TrimPrefix(pattern, "/"), "/")
	firstWildcard := slices.IndexFunc(parts, hasWildcard)
	for i, part := range parts {
		var next []string
		for _, directory := range matches {
			found, err := matchesIn(directory, part)
			if errors.Is(err, filepath.ErrBadPattern) {
				return nil, fmt.Errorf("%s is neither a file nor a glob such as manifests/*.yml: %w", pattern, err)
			}
			if err != nil {
				return nil, err
			}
			if len(found) == 0 {
				f.noteIfEmpty(directory)
			}
			if i == len(parts)-1 {
				f.noteTemplates(directory, part)
			}
			next = append(next, found...)
		}
		if len(next) == 0 {
			return nil, fmt.Errorf("Could not find or access '%s': no file matches it", pattern)
		}
		if len(next) > maxEntries {
			return nil, fmt.Errorf("%s passes the limit of %d files and directories: name a narrower path", pattern, maxEntries)
		}
		// The directory that the glob starts from was named, so it is not excluded.
		matches = slices.DeleteFunc(next, func(path string) bool { return i >= firstWildcard && f.Exclude.Match(path) })
	}
	return matches, nil
}

func hasWildcard(part string) bool { return strings.ContainsAny(part, `*?[\`) }

// matchName is filepath.Match with the shell's [!a].
func matchName(pattern, name string) (bool, error) {
	return filepath.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
}

// matchesIn returns the entries of a directory that match one part of a glob. Unlike filepath.Glob, it fails at a broken link
// or an unreadable directory, since skipping one would get its objects pruned.
func matchesIn(directory, part string) (matches []string, err error) {
	if info, err := os.Stat(directory); err != nil || !info.IsDir() {
		return nil, err
	}
	names := []string{part}
	if hasWildcard(part) {
		names, err = namesMatching(directory, part)
		if err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		path := filepath.Join(directory, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if _, err := os.Stat(path); err != nil {
			return nil, explainBrokenLink(path, err)
		}
		matches = append(matches, path)
	}
	return matches, nil
}

// namesMatching returns the names in a directory that match a wildcard. A hidden name matches only if part starts with a dot.
func namesMatching(directory, part string) (names []string, err error) {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		matched, err := matchName(part, entry.Name())
		if err != nil {
			return nil, err
		}
		if matched && (isHidden(part) || !isHidden(entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}
