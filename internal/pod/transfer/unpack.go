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

// unpacker reads an archive that nobody vouches for. What differs from the destination goes to a stage inside it.
type unpacker struct {
	Options
	top     Change
	keepTop bool
	// root confines every write. It is nil in a dry run whose destination doesn't exist.
	root  *os.Root
	stage string
	seen  map[string]*stagedEntry
	order []*stagedEntry
}

// stagedEntry is one entry of the archive.
type stagedEntry struct {
	Change
	name string
	// staged holds the new file or link; initial is a new path's mode before the umask.
	staged  string
	initial Mode
	// sum stands in for a staged file in a dry run, in case a hard link to it follows.
	sum string
}

// unpackInto changes the folder top only if receive succeeds, which hands the archive to its argument.
func unpackInto(ctx context.Context, top Change, keepTop bool, options Options, receive func(func(io.Reader) error) error) ([]Change, error) {
	u := unpacker{Options: options, top: top, keepTop: keepTop, stage: stageName(), seen: map[string]*stagedEntry{}}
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
		err = inFolder(top.Path, work)
	}
	var changes []Change
	for _, a := range u.order {
		if a.needed() {
			changes = append(changes, a.Change)
		}
	}
	return changes, err
}

func (u *unpacker) read(ctx context.Context, stream io.Reader) error {
	buffered := bufio.NewReaderSize(stream, 64<<10)
	for archive := tar.NewReader(buffered); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if err := u.take(ctx, header, archive); err != nil {
			return err
		}
	}
	// An archive that is cut between two entries looks complete, so scripts/get-folder.sh adds a word after its padding.
	rest, err := io.ReadAll(io.LimitReader(buffered, 1<<20))
	if err == nil && string(bytes.TrimLeft(rest, "\x00")) != "whole" {
		return errors.New("the archive was cut short")
	}
	return err
}

var tarKinds = map[byte]Kind{tar.TypeReg: File, tar.TypeGNUSparse: File, tar.TypeLink: File, tar.TypeDir: Directory, tar.TypeSymlink: Link}

func (u *unpacker) take(ctx context.Context, header *tar.Header, content io.Reader) error {
	a := &stagedEntry{name: path.Clean(header.Name), initial: Mode(header.Mode & 0o777)}
	a.Path = child(u.top.Path, a.name)
	a.After = Entry{Kind: tarKinds[header.Typeflag], Mode: a.initial, Size: header.Size}
	if a.After.Kind == "" {
		warnSpecial(ctx, a.name)
		return nil
	}
	if header.Typeflag == tar.TypeLink {
		twin := u.seen[path.Clean(header.Linkname)]
		if twin == nil || twin.After.Kind == Directory {
			return fmt.Errorf("the archive links %q to %q, which is not one of its files", header.Name, header.Linkname)
		}
		a.After = twin.After
		a.sum = twin.sum
		a.After.Mode = a.initial
		file, err := u.reopen(twin)
		if err != nil {
			return err
		}
		content = nil
		if file != nil {
			defer file.Close()
			content = file
		}
	} else if a.After.Kind == Link {
		a.After.Target = header.Linkname
	}
	if err := u.admit(a); err != nil {
		return err
	}
	a.Rewritten = a.Before.Kind != a.After.Kind || a.Before.Target != a.After.Target
	switch a.After.Kind {
	case File:
		return u.stageFile(a, content)
	case Link:
		return u.stageLink(a)
	default:
		return nil
	}
}

// admit takes an entry only inside a real folder that the archive has named before, so never through a link.
func (u *unpacker) admit(a *stagedEntry) (err error) {
	folder := u.seen[path.Dir(a.name)]
	isTop := a.name == "." && a.After.Kind == Directory
	switch {
	case !filepath.IsLocal(a.name):
		return fmt.Errorf("the archive's entry %q leads outside the destination", a.name)
	case u.seen[a.name] != nil:
		return fmt.Errorf("the archive has %q twice", a.name)
	case isTop:
		a.Before = u.top.Before
	case folder == nil || folder.After.Kind != Directory:
		return fmt.Errorf("the archive's entry %q is not inside one of its folders", a.name)
	case folder.Before.Kind == Absent:
		a.Before = absent
	default:
		a.Before, err = localEntry(u.root.Lstat(a.name))
		if err == nil && a.Before.Kind == Link {
			a.Before.Target, err = u.root.Readlink(a.name)
		}
	}
	if err != nil {
		return err
	}
	options := u.Options
	options.NoPreserve = options.NoPreserve || isTop && u.keepTop && a.Before.Kind != Absent
	a.After.Mode = options.modeFor(a.After, a.Before)
	u.seen[a.name] = a
	u.order = append(u.order, a)
	return a.conflict()
}
