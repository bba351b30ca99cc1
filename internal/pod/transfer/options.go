package transfer

import (
	"path"
	"strings"
)

// Options are common to both directions.
type Options struct {
	// Mode, unless nil, is given to every file that is copied.
	Mode *Mode
	// NoPreserve leaves an old file's mode as it is, and a new one's to the umask.
	NoPreserve bool
	// DryRun finds the changes, and writes nothing.
	DryRun bool
	// Debug, unless nil, is where the copy runs its tools.
	Debug *DebugContainer
}

// modeFor returns the mode that a path must have, or Unknown if it is new and left to the umask.
func (o Options) modeFor(source, old Entry) Mode {
	switch {
	case o.Mode != nil && source.Kind == File:
		return *o.Mode
	case !o.NoPreserve && source.Mode != Unknown:
		return source.Mode
	case old.Kind == source.Kind:
		return old.Mode
	}
	return Unknown
}

// nestedName returns the name that a source gets inside an existing directory.
// For "directory/" and "directory/." it returns ".", so that only the contents are copied.
func nestedName(source string) string {
	if name := path.Base(source); !strings.HasSuffix(source, "/") && name != ".." {
		return name
	}
	return "."
}

// isDirectoryPath reports whether a destination is written as a directory, such as "dir/", whether or not it exists yet.
func isDirectoryPath(destination string) bool { return nestedName(destination) == "." }
