package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kubeplay/internal/manifest/kustomize"
)

var templateExtensions = []string{".j2", ".jinja", ".jinja2"}

// isTemplate reports whether a file name has the extension of a Jinja template.
func isTemplate(name string) bool {
	return slices.Contains(templateExtensions, strings.ToLower(filepath.Ext(name)))
}

// noteIfEmpty records a directory that holds nothing but .git, like a submodule that is not checked out. A placeholder such as
// .gitkeep shows that a directory is meant to be empty.
func (f *Finder) noteIfEmpty(directory string) {
	entries, err := os.ReadDir(directory)
	hasContent := slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() != ".git" })
	if err == nil && !hasContent {
		f.emptyDirectories = append(f.emptyDirectories, directory)
	}
}

// noteTemplates records the templates in a directory that the last part of a glob matches, with or without their extension.
func (f *Finder) noteTemplates(directory, part string) {
	entries, _ := os.ReadDir(directory) // A directory that cannot be listed may still hold a file that is named.
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(directory, name)
		if !isTemplate(name) || isHidden(name) || f.Exclude.Match(path) {
			continue
		}
		matches, _ := matchName(part, name)
		matchesRendered, _ := matchName(part, strings.TrimSuffix(name, filepath.Ext(name)))
		if matches || matchesRendered {
			f.templates = append(f.templates, path)
		}
	}
}

// CheckComplete returns an error if the calls to Find skipped something that may hold manifests: an empty directory, a
// template, or a subdirectory with manifests that was not read. Pruning would delete the objects that those define.
func (f *Finder) CheckComplete() error {
	if len(f.emptyDirectories) > 0 {
		return fmt.Errorf("%s is an empty directory, as after a clone without its submodules. "+
			"Fill it, remove it, or list it in exclude.", f.emptyDirectories[0])
	}
	if len(f.templates) > 0 {
		return fmt.Errorf("%s is a template, and src renders none. Render it elsewhere and add the result to src, "+
			"or use the template option. If it holds no member of the set, list it in exclude.", f.templates[0])
	}
	if len(f.unreadDirectories) == 0 {
		return nil
	}
	// What was read is not searched again.
	covered := map[string]bool{}
	for _, source := range f.found {
		covered[RealPath(source.Path)] = true
	}
	for _, directory := range f.unreadDirectories {
		if unread := f.unreadManifest(directory, covered); unread != "" {
			return fmt.Errorf("the subdirectory %s is not read, and holds %s. Set recursive: true, or list the subdirectory in exclude.",
				directory, unread)
		}
	}
	return nil
}

// unreadManifest returns the path of a manifest at or below path that is not in covered, or "". A directory that cannot be
// searched counts as one, with a note after its path. Every path that it visits is added to covered.
func (f *Finder) unreadManifest(path string, covered map[string]bool) string {
	resolved := RealPath(path)
	if covered[resolved] || isHidden(filepath.Base(path)) || f.Exclude.Match(path) {
		return ""
	}
	covered[resolved] = true
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		if isManifest(path) || isTemplate(path) || kustomize.IsFileName(path) {
			return path
		}
		return ""
	}
	entries, err := os.ReadDir(path)
	if err != nil || len(covered) > len(f.found)+maxEntries {
		return path + ", which cannot be searched"
	}
	for _, entry := range entries {
		if unread := f.unreadManifest(filepath.Join(path, entry.Name()), covered); unread != "" {
			return unread
		}
	}
	return ""
}

// RealPath returns the absolute path of a file, with symbolic links resolved. If that fails, it returns the path unchanged.
func RealPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if err != nil {
		return path
	}
	return resolved
}
