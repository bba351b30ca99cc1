package install

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var importStatement = regexp.MustCompile(`(?m)^[ \t]*(?:from|import)[ \t]+ansible_collections\.(\w+\.\w+)\.plugins\.(\w+)([.\w]*)`)

// Import is a Python statement that imports from a collection which a drop-in replaces.
type Import struct {
	Collection string
	// Directory is the subdirectory of `plugins`, such as module_utils. Name is the dotted path below it, if any.
	Directory, Name string
	Line            int
}

// Imports returns the statements in a Python file that import from a replaced collection.
func Imports(source []byte) (found []Import) {
	if !slices.ContainsFunc(dropIns, func(name string) bool { return bytes.Contains(source, []byte(name+".plugins.")) }) {
		return nil
	}
	for number, line := range bytes.Split(source, []byte("\n")) {
		if match := importStatement.FindSubmatch(line); match != nil && slices.Contains(dropIns, string(match[1])) {
			found = append(found, Import{
				Collection: string(match[1]),
				Directory:  string(match[2]),
				Name:       strings.TrimPrefix(string(match[3]), "."),
				Line:       number + 1,
			})
		}
	}
	return found
}

func (i Import) String() string {
	return strings.TrimSuffix(i.Collection+".plugins."+i.Directory+"."+i.Name, ".")
}

// IsOwn reports whether every drop-in provides the import with a file of its own.
func (i Import) IsOwn() bool { return i.Directory == "action" || i.Directory == "lookup" }

// IsLinked reports whether a drop-in provides the import only through a symlink to the original that it hides.
func (i Import) IsLinked() bool { return slices.Contains(importedDirs, i.Directory) }

// WorksIn reports whether the drop-in in dir provides the import.
func (i Import) WorksIn(dir string) bool {
	return i.IsOwn() || i.IsLinked() && isDir(filepath.Join(dir, "plugins", i.Directory))
}
