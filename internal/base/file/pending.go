package file

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Pending is the new content of a private file, which replaces the old only on Commit.
// Where the file system allows, it has no name until then, so even a killed process leaves nothing behind.
type Pending struct {
	file *os.File
	// path is the destination, and temp the name that the file has just before it is renamed to path.
	path, temp string
	// named is true if the file was created as temp, because the file system has no unnamed files.
	named bool
	// size is the number of bytes written, and flushed the number for which writeback has been started.
	size, flushed int64
}

const (
	privateMode = 0o600
	// flushEvery is the number of bytes after which writeback starts, so that Commit need not wait for all of a large file.
	flushEvery = 8 << 20
)

// NewPending starts a file's new content. It fails if path could not be replaced. The caller must call Close.
func NewPending(path string) (*Pending, error) {
	directory, _ := filepath.Split(path) // Dir would clean a ".." that follows a link.
	if err := checkReplaceable(path, directory+"."); err != nil {
		return nil, err
	}
	p := &Pending{path: path, temp: directory + ".kubeplay-" + rand.Text()}
	var err error
	p.file, err = openUnnamed(directory + ".")
	if err != nil {
		p.named = true
		p.file, err = os.OpenFile(p.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, privateMode)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the directory of %s does not exist; create it first", path)
	}
	if err != nil {
		return nil, p.wrapError(err)
	}
	return p, nil
}

// checkReplaceable returns an error unless path is missing, or is a regular file that a rename in directory may replace.
func checkReplaceable(path, directory string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a directory; name a file in it", path)
	case info.Mode()&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a symbolic link; name the file that it points to", path)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a pipe or a device; name a regular file", path)
	}
	parent, err := os.Stat(directory)
	if err == nil && parent.Mode()&fs.ModeSticky != 0 && !actsAsOwner(info) && !actsAsOwner(parent) {
		return fmt.Errorf("%s is another user's, in a directory where only its owner may replace it; name another file", path)
	}
	return err
}

// actsAsOwner reports whether this process owns the file or runs as root.
func actsAsOwner(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return !ok || os.Geteuid() == 0 || os.Geteuid() == int(stat.Uid)
}

// Write appends to the new content.
func (p *Pending) Write(data []byte) (int, error) {
	count, err := p.file.Write(data)
	p.size += int64(count)
	if p.size-p.flushed >= flushEvery {
		startFlush(p.file, p.flushed, p.size-p.flushed)
		p.flushed = p.size
	}
	return count, p.wrapError(err)
}

// Size returns how many bytes were written.
func (p *Pending) Size() int64 { return p.size }

// Commit syncs the content to the disk, and then atomically replaces the old file. The new file has mode 0600.
func (p *Pending) Commit() error {
	if err := errors.Join(p.file.Chmod(privateMode), p.file.Sync()); err != nil {
		return p.wrapError(err)
	}
	if !p.named {
		if err := giveName(p.file, p.temp); err != nil {
			return p.wrapError(err)
		}
	}
	if err := p.file.Close(); err != nil {
		return p.wrapError(err)
	}
	return p.wrapError(os.Rename(p.temp, p.path))
}

// Close discards the content, unless it was committed.
func (p *Pending) Close() {
	_ = p.file.Close()
	_ = os.Remove(p.temp)
}

// wrapError rewrites a system call's error to name the destination instead of the temporary file. It returns nil for nil.
func (p *Pending) wrapError(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("cannot write %s: %w; check its directory's permissions and free space", p.path, errno)
	}
	return err
}
