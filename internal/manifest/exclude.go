package manifest

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Exclusions are globs for the files and directories to leave out, each split at its slashes.
type Exclusions [][]string

// ParseExclusions validates and splits the globs of the exclude option.
func ParseExclusions(globs []string) (exclusions Exclusions, err error) {
	for _, glob := range globs {
		cleaned := filepath.Clean(glob)
		parts := strings.Split(cleaned, "/")
		_, patternErr := matchName(cleaned, "")
		switch {
		case strings.TrimSpace(glob) == "":
			return nil, errors.New("an item of exclude is empty: give it a value, or leave it out")
		case strings.Contains(glob, "**"):
			return nil, fmt.Errorf("exclude: %s: ** is not supported. A name matches at any depth, and a directory is left out whole", glob)
		case patternErr != nil || cleaned == "." || slices.Contains(parts, ".."):
			return nil, fmt.Errorf("exclude: %s is not a glob such as values.yaml, *.j2 or tests/*.yml", glob)
		}
		exclusions = append(exclusions, parts)
	}
	return exclusions, nil
}

// Match reports whether a glob matches the end of the path. One that starts with a slash must match all of it.
func (e Exclusions) Match(path string) bool {
	if len(e) == 0 {
		return false
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	names := strings.Split(path, "/")
	return slices.ContainsFunc(e, func(parts []string) bool {
		return len(parts) <= len(names) && slices.EqualFunc(parts, names[len(names)-len(parts):], func(part, name string) bool {
			matched, _ := matchName(part, name) // ParseExclusions has checked it.
			return matched
		})
	})
}
