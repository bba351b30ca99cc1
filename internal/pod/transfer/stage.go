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

// stageFile writes a file's content to the staging directory, unless it equals the existing file, and sets Rewritten.
// content is nil for a hard link in a dry run, which is compared by entry.sum instead.
func (u *unpacker) stageFile(entry *stagedEntry, content io.Reader) (err error) {
	entry.Rewritten = true
	if content == nil {
		if mayEqual(entry.Before, entry.After) {
			old, _ := checksum(func() (io.ReadCloser, error) { return u.root.Open(entry.name) })
			entry.Rewritten = old != entry.sum
		}
		return nil
	}
	if mayEqual(entry.Before, entry.After) {
		if old, err := u.root.Open(entry.name); err == nil {
			defer old.Close()
			content, err = contentIfDifferent(content, old, entry.After.Size)
			if err != nil || content == nil {
				entry.Rewritten = false
				return err
			}
		}
	}
	if u.DryRun {
		entry.sum, err = checksum(func() (io.ReadCloser, error) { return io.NopCloser(content), nil })
		return err
	}
	if err := u.reserveStagePath(entry); err != nil {
		return err
	}
	return createFile(u.root.OpenFile, entry.staged, entry.After.Mode, entry.initial, func(file io.Writer) error {
		_, err := io.Copy(file, content)
		return err
	})
}

// contentIfDifferent compares size bytes of content with old. It returns nil if they are equal, and otherwise a reader of
// all of content, including the part that the comparison has consumed.
func contentIfDifferent(content io.Reader, old io.ReaderAt, size int64) (io.Reader, error) {
	chunk := min(size, 64<<10)
	oldChunk := make([]byte, chunk)
	newChunk := make([]byte, chunk)
	for matched := int64(0); matched < size; matched += chunk {
		newChunk = newChunk[:min(chunk, size-matched)]
		if _, err := io.ReadFull(content, newChunk); err != nil {
			return nil, err
		}
		if n, _ := old.ReadAt(oldChunk[:len(newChunk)], matched); !bytes.Equal(oldChunk[:n], newChunk) {
			return io.MultiReader(io.NewSectionReader(old, 0, matched), bytes.NewReader(newChunk), content), nil
		}
	}
	return nil, nil
}

// stageLink creates a new or changed symbolic link in the staging directory.
func (u *unpacker) stageLink(entry *stagedEntry) error {
	if !entry.Rewritten || u.DryRun {
		return nil
	}
	if err := u.reserveStagePath(entry); err != nil {
		return err
	}
	return u.root.Symlink(entry.After.Target, entry.staged)
}

// reserveStagePath gives the latest entry its path in the staging directory, and creates that directory if need be.
func (u *unpacker) reserveStagePath(entry *stagedEntry) error {
	entry.staged = path.Join(u.stage, strconv.Itoa(len(u.order)))
	if err := u.root.Mkdir(u.stage, 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// reopen opens the content of an earlier entry, for a hard link to it. It returns nil if that entry is not a file,
// or if this is a dry run, which does not keep new content.
func (u *unpacker) reopen(entry *stagedEntry) (*os.File, error) {
	if entry.After.Kind != File || entry.Rewritten && u.DryRun {
		return nil, nil
	}
	return u.root.Open(cmp.Or(entry.staged, entry.name))
}

func (u *unpacker) removeStage() {
	if !u.DryRun {
		_ = u.root.RemoveAll(u.stage)
	}
}

// commit moves the staged files into place, creates the new directories, and removes the staging directory.
// It sets modes last and deepest first, since a directory may end up read-only.
func (u *unpacker) commit() error {
	for _, entry := range u.order {
		var err error
		switch {
		case entry.staged != "":
			err = u.root.Rename(entry.staged, entry.name)
		case entry.Rewritten && entry.name != ".":
			err = u.root.Mkdir(entry.name, (entry.initial | 0o700).fileMode())
		case entry.Rewritten && entry.After.Mode != Unknown:
			// A new destination that is to be private must become so before it is filled.
			err = u.root.Chmod(".", (entry.After.Mode | 0o700).fileMode())
		}
		if err != nil {
			return err
		}
	}
	u.removeStage()
	for _, entry := range slices.Backward(u.order) {
		if entry.staged == "" && entry.isNeeded() && entry.After.Mode != Unknown {
			if err := u.root.Chmod(entry.name, entry.After.Mode.fileMode()); err != nil {
				return err
			}
		}
	}
	return nil
}
