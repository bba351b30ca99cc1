package install

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var importStatement = regexp.MustCompile(`(?m)^[ \t]*(?:from|import)[ \t]+ansible_collections\.(\w+\.\w+)\.plugins\.(\w+)([.\w]*)`)

// Import is a statement by which Python imports a plugin of a collection that a drop-in replaces.
type Import struct {
	Collection string
	// Directory is the one in `plugins`, and Name the dotted path from there, if any.
	Directory, Name string
	Line            int
}

// Imports finds those in a file's source.
func Imports(source []byte) (found []Import) {
	if !slices.ContainsFunc(dropIns, func(name string) bool { return bytes.Contains(source, []byte(name+".plugins.")) }) {
		return nil
	}
	for number, line := range bytes.Split(source, []byte("\n")) {
		if match := importStatement.FindSubmatch(line); match != nil && slices.Contains(dropIns, string(match[1])) {
			found = append(found, Import{string(match[1]), string(match[2]), strings.TrimPrefix(string(match[3]), "."), number + 1})
		}
	}
	return found
}

func (i Import) String() string {
	return strings.TrimSuffix(i.Collection+".plugins."+i.Directory+"."+i.Name, ".")
}

// IsOwn says that every drop-in has a file of its own for the import.
func (i Import) IsOwn() bool { return i.Directory == "action" || i.Directory == "lookup" }

// IsLinked says that a drop-in serves the import through a link, if it hides an original.
func (i Import) IsLinked() bool { return slices.Contains(importedFolders, i.Directory) }

// WorksIn says whether the drop-in in a folder serves the import.
func (i Import) WorksIn(folder string) bool {
	return i.IsOwn() || i.IsLinked() && isFolder(filepath.Join(folder, "plugins", i.Directory))
}
