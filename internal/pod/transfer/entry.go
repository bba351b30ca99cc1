package transfer

import (
	"fmt"
	"io/fs"
	"syscall"
)

// Kind is the type of file at a path.
type Kind string

// The kinds. Their values appear in messages and diffs.
const (
	Absent    Kind = "absent"
	File      Kind = "file"
	Directory Kind = "directory"
	Link      Kind = "link"
	Special   Kind = "special file"
)

// Unknown is a size or a mode that the image has no tool to report, or a mode that is left to the umask.
const Unknown = -1

// Mode holds permission bits as chmod takes them, or Unknown.
type Mode int

func (m Mode) String() string { return fmt.Sprintf("%04o", int(m)) }

// differs reports whether both modes are known and unequal. It ignores setgid, which files on a volume with an fsGroup inherit.
func (m Mode) differs(other Mode) bool {
	return m != Unknown && other != Unknown && (m^other)&^0o2000 != 0
}

// Entry is the state of one path.
type Entry struct {
	Kind   Kind
	Mode   Mode
	Size   int64  // of a file
	Target string // of a link

	owner      string // as chown takes it
	unreadable bool   // of a file that the container's user may not read
}

// Change is what a copy does to one path.
type Change struct {
	Path          string
	Before, After Entry
	// Rewritten is false if only the mode changes.
	Rewritten bool
}

// isNeeded reports whether the change does anything: it rewrites the path, or changes the mode of something other than a link.
func (c Change) isNeeded() bool {
	return c.Rewritten || c.After.Kind != Link && c.Before.Mode.differs(c.After.Mode)
}

// checkConflict rejects a change that replaces a special file, or that replaces a directory with a non-directory or the reverse.
// That would lose a directory's contents, or write through a link.
func (c Change) checkConflict() error {
	onlyOneIsDirectory := c.Before.Kind != Absent && (c.Before.Kind == Directory) != (c.After.Kind == Directory)
	if c.Before.Kind == Special || onlyOneIsDirectory {
		return fmt.Errorf("%s is a %s, which a %s can't replace: remove it first", c.Path, c.Before.Kind, c.After.Kind)
	}
	return nil
}

var absent = Entry{Kind: Absent, Mode: Unknown}

// entryOf returns the Entry for a local file. It does not read a link's target.
func entryOf(info fs.FileInfo) Entry {
	entry := Entry{Kind: Special, Mode: Mode(info.Mode().Perm())}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		entry.Mode = Mode(stat.Mode & 0o7777)
		entry.owner = fmt.Sprintf("%d:%d", stat.Uid, stat.Gid)
	}
	switch {
	case info.Mode().IsRegular():
		entry.Kind = File
		entry.Size = info.Size()
	case info.IsDir():
		entry.Kind = Directory
	case info.Mode()&fs.ModeSymlink != 0:
		entry.Kind = Link
	}
	return entry
}

// fileMode converts chmod's bits to Go's, which has setuid, setgid and sticky in other places.
func (m Mode) fileMode() fs.FileMode {
	mode := fs.FileMode(m) & fs.ModePerm
	for bit, flag := range map[Mode]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if m&bit != 0 {
			mode |= flag
		}
	}
	return mode
}
