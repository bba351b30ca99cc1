package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const maxLinks = 40

// FollowLinks follows symbolic links from path, and returns the file at their end, which need not exist. It does not clean the
// path, because a ".." may follow a linked directory.
func FollowLinks(path string) string {
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if directory, _ := filepath.Split(path); !filepath.IsAbs(next) {
			next = directory + next
		}
		path = next
	}
	return path
}

// Replace atomically creates or replaces a file. It keeps any symbolic link to the file, and its owner where that is
// permitted.
func Replace(path string, data []byte, mode fs.FileMode) error {
	path = FollowLinks(path)
	directory, name := filepath.Split(path)
	file, err := os.CreateTemp(directory+".", "."+name+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if info, err := os.Stat(path); err == nil {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok {
			// Only root may change a file's owner. Any other user becomes the owner of the new file.
			_ = file.Chown(int(owner.Uid), int(owner.Gid))
		}
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Chmod(mode), file.Sync(), file.Close())
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
