package transfer

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
)

// unpacker extracts an untrusted archive. Entries that differ from the destination go to a staging directory inside it,
// and are moved into place only when the whole archive has been read.
type unpacker struct {
	Options
	// top is the destination directory. With contentsOnly it keeps its own mode, if it exists.
	top          Change
	contentsOnly bool
	// root confines every write. It is nil in a dry run whose destination doesn't exist.
	root *os.Root
	// stage is the name of the staging directory in root.
	stage string
	// seen holds the entries so far by name, and order in the archive's order.
	seen  map[string]*stagedEntry
	order []*stagedEntry
}

// stagedEntry is one entry of the archive.
type stagedEntry struct {
	Change
	name string
	// staged is the path of the new file or link in the staging directory, if there is one.
	staged string
	// initial is a new path's mode before the umask.
	initial Mode
	// sum stands in for a staged file in a dry run, in case a hard link to it follows.
	sum string
}

// archiveSource passes a tar stream to read, and returns an error unless both the transfer and read succeeded.
type archiveSource func(read func(io.Reader) error) error

// unpackInto extracts an archive into the directory top, and returns what changed. It changes nothing unless receive succeeds.
func unpackInto(ctx context.Context, top Change, contentsOnly bool, options Options, receive archiveSource) ([]Change, error) {
	u := unpacker{Options: options, top: top, contentsOnly: contentsOnly, stage: stageName(), seen: map[string]*stagedEntry{}}
	work := func() (err error) {
		if !u.DryRun || top.Before.Kind != Absent {
			u.root, err = os.OpenRoot(top.Path)
			if err != nil {
				return err
			}
			defer u.root.Close()
			defer u.removeStage()
		}
		err = receive(func(archive io.Reader) error { return u.read(ctx, archive) })
		if err != nil || u.DryRun {
			return err
		}
		return u.commit()
	}
	var err error
	if u.DryRun {
		err = work()
	} else {
		err = withDirectory(top.Path, work)
	}
	var changes []Change
	for _, entry := range u.order {
		if entry.isNeeded() {
			changes = append(changes, entry.Change)
		}
	}
	return changes, err
}

// read stages each entry of a tar stream, and then checks that the stream is complete.
func (u *unpacker) read(ctx context.Context, stream io.Reader) error {
	buffered := bufio.NewReaderSize(stream, 64<<10)
	archive := tar.NewReader(buffered)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if err := u.stageEntry(ctx, header, archive); err != nil {
			return err
		}
	}
	// An archive that is cut between two entries looks complete, so scripts/get-directory.sh adds "whole" after its padding.
	rest, err := io.ReadAll(io.LimitReader(buffered, 1<<20))
	if err == nil && string(bytes.TrimLeft(rest, "\x00")) != "whole" {
		return errors.New("the archive was cut short")
	}
	return err
}

var tarKinds = map[byte]Kind{
	tar.TypeReg:       File,
	tar.TypeGNUSparse: File,
	tar.TypeLink:      File,
	tar.TypeDir:       Directory,
	tar.TypeSymlink:   Link,
}

// stageEntry compares one entry of the archive with the destination, and stages it if it differs.
// A hard link becomes a copy of its original, and a special file is left out with a warning.
func (u *unpacker) stageEntry(ctx context.Context, header *tar.Header, content io.Reader) error {
	entry := &stagedEntry{name: path.Clean(header.Name), initial: Mode(header.Mode & 0o777)}
	entry.Path = childPath(u.top.Path, entry.name)
	entry.After = Entry{Kind: tarKinds[header.Typeflag], Mode: entry.initial, Size: header.Size}
	if entry.After.Kind == "" {
		warnSpecial(ctx, entry.name)
		return nil
	}
	if header.Typeflag == tar.TypeLink {
		original := u.seen[path.Clean(header.Linkname)]
		if original == nil || original.After.Kind == Directory {
			return fmt.Errorf("the archive links %q to %q, which is not one of its files", header.Name, header.Linkname)
		}
		entry.After = original.After
		entry.sum = original.sum
		entry.After.Mode = entry.initial
		file, err := u.reopen(original)
		if err != nil {
			return err
		}
		content = nil
		if file != nil {
			defer file.Close()
			content = file
		}
	} else if entry.After.Kind == Link {
		entry.After.Target = header.Linkname
	}
	if err := u.register(entry); err != nil {
		return err
	}
	entry.Rewritten = entry.Before.Kind != entry.After.Kind || entry.Before.Target != entry.After.Target
	switch entry.After.Kind {
	case File:
		return u.stageFile(entry, content)
	case Link:
		return u.stageLink(entry)
	default:
		return nil
	}
}

// register validates an entry, sets its Before and its mode, and records it. An entry must lie in a real directory that
// the archive has listed before, so that nothing is ever written through a link.
func (u *unpacker) register(entry *stagedEntry) (err error) {
	dir := u.seen[path.Dir(entry.name)]
	isTop := entry.name == "." && entry.After.Kind == Directory
	switch {
	case !filepath.IsLocal(entry.name):
		return fmt.Errorf("the archive's entry %q leads outside the destination", entry.name)
	case u.seen[entry.name] != nil:
		return fmt.Errorf("the archive has %q twice", entry.name)
	case isTop:
		entry.Before = u.top.Before
	case dir == nil || dir.After.Kind != Directory:
		return fmt.Errorf("the archive's entry %q is not inside one of its directories", entry.name)
	case dir.Before.Kind == Absent:
		entry.Before = absent
	default:
		entry.Before, err = localEntry(u.root.Lstat(entry.name))
		if err == nil && entry.Before.Kind == Link {
			entry.Before.Target, err = u.root.Readlink(entry.name)
		}
	}
	if err != nil {
		return err
	}
	options := u.Options
	if isTop && u.contentsOnly && entry.Before.Kind != Absent {
		options.NoPreserve = true
	}
	entry.After.Mode = options.modeFor(entry.After, entry.Before)
	u.seen[entry.name] = entry
	u.order = append(u.order, entry)
	return entry.checkConflict()
}
