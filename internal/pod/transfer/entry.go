package transfer

import (
	"fmt"
	"io/fs"
	"syscall"
)

// Kind is what a path holds.
type Kind string

// The kinds, in the words of a message.
const (
	Absent    Kind = "absent"
	File      Kind = "file"
	Directory Kind = "folder"
	Link      Kind = "link"
	Special   Kind = "special file"
)

// Unknown is a size or a mode that the image has no tool to tell, or that is left to the umask.
const Unknown = -1

// Mode holds permission bits as chmod takes them, or Unknown.
type Mode int

func (m Mode) String() string { return fmt.Sprintf("%04o", int(m)) }

// differs overlooks setgid, which a volume with an fsGroup hands down by itself.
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
	unreadable bool
}

// Change is what a copy does to one path.
type Change struct {
	Path          string
	Before, After Entry
	// Rewritten is false if only the mode changes.
	Rewritten bool
}

func (c Change) needed() bool {
	return c.Rewritten || c.After.Kind != Link && c.Before.Mode.differs(c.After.Mode)
}

// conflict refuses to lose a folder, and to write through a link.
func (c Change) conflict() error {
	if c.Before.Kind == Special || c.Before.Kind != Absent && (c.Before.Kind == Directory) != (c.After.Kind == Directory) {
		return fmt.Errorf("%s is a %s, which a %s can't replace: remove it first", c.Path, c.Before.Kind, c.After.Kind)
	}
	return nil
}

var absent = Entry{Kind: Absent, Mode: Unknown}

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

func (m Mode) fileMode() fs.FileMode {
	mode := fs.FileMode(m) & fs.ModePerm
	for bit, flag := range map[Mode]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if m&bit != 0 {
			mode |= flag
		}
	}
	return mode
}
