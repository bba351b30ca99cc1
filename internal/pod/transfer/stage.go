package transfer

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
)

// stageFile writes nothing as long as the content matches the old file. With no content it goes by a.sum.
func (u *unpacker) stageFile(a *stagedEntry, content io.Reader) (err error) {
	a.Rewritten = true
	if content == nil {
		if mayEqual(a.Before, a.After) {
			old, _ := checksum(func() (io.ReadCloser, error) { return u.root.Open(a.name) })
			a.Rewritten = old != a.sum
		}
		return nil
	}
	if mayEqual(a.Before, a.After) {
		if old, err := u.root.Open(a.name); err == nil {
			defer old.Close()
			content, err = unlessEqual(content, old, a.After.Size)
			if err != nil || content == nil {
				a.Rewritten = false
				return err
			}
		}
	}
	if u.DryRun {
		a.sum, err = checksum(func() (io.ReadCloser, error) { return io.NopCloser(content), nil })
		return err
	}
	if err := u.reserve(a); err != nil {
		return err
	}
	return createFile(u.root.OpenFile, a.staged, a.After.Mode, a.initial, func(file io.Writer) error {
		_, err := io.Copy(file, content)
		return err
	})
}

// unlessEqual returns nil if content is the size bytes of old, and otherwise a reader of all of content.
func unlessEqual(content io.Reader, old io.ReaderAt, size int64) (io.Reader, error) {
	chunk := min(size, 64<<10)
	ours := make([]byte, chunk)
	theirs := make([]byte, chunk)
	for matched := int64(0); matched < size; matched += chunk {
		theirs = theirs[:min(chunk, size-matched)]
		if _, err := io.ReadFull(content, theirs); err != nil {
			return nil, err
		}
		if n, _ := old.ReadAt(ours[:len(theirs)], matched); !bytes.Equal(ours[:n], theirs) {
			return io.MultiReader(io.NewSectionReader(old, 0, matched), bytes.NewReader(theirs), content), nil
		}
	}
	return nil, nil
}

func (u *unpacker) stageLink(a *stagedEntry) error {
	if !a.Rewritten || u.DryRun {
		return nil
	}
	if err := u.reserve(a); err != nil {
		return err
	}
	return u.root.Symlink(a.After.Target, a.staged)
}

func (u *unpacker) reserve(a *stagedEntry) error {
	a.staged = path.Join(u.stage, strconv.Itoa(len(u.order)))
	if err := u.root.Mkdir(u.stage, 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// reopen gives the content of an earlier entry. A dry run has not kept what differs, and then gives none.
func (u *unpacker) reopen(a *stagedEntry) (*os.File, error) {
	if a.After.Kind != File || a.Rewritten && u.DryRun {
		return nil, nil
	}
	return u.root.Open(cmp.Or(a.staged, a.name))
}

func (u *unpacker) removeStage() {
	if !u.DryRun {
		_ = u.root.RemoveAll(u.stage)
	}
}

// commit moves everything into place. Modes come last and deepest first, since a folder may end up read-only.
func (u *unpacker) commit() error {
	for _, a := range u.order {
		var err error
		switch {
		case a.staged != "":
			err = u.root.Rename(a.staged, a.name)
		case a.Rewritten && a.name != ".":
			err = u.root.Mkdir(a.name, (a.initial | 0o700).fileMode())
		case a.Rewritten && a.After.Mode != Unknown:
			// A private folder must be so before it is filled.
			err = u.root.Chmod(".", (a.After.Mode | 0o700).fileMode())
		}
		if err != nil {
			return err
		}
	}
	u.removeStage()
	for _, a := range slices.Backward(u.order) {
		if a.staged == "" && a.needed() && a.After.Mode != Unknown {
			if err := u.root.Chmod(a.name, a.After.Mode.fileMode()); err != nil {
				return err
			}
		}
	}
	return nil
}
