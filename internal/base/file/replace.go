package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const maxLinks = 40

// FollowLinks finds the file to replace, so that a link to it stays a link. That file may be yet to be made.
// It cleans no path, as ".." may follow a linked folder.
func FollowLinks(path string) string {
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, _ := filepath.Split(path); !filepath.IsAbs(next) {
			next = folder + next
		}
		path = next
	}
	return path
}

// Replace leaves either the old content or the new, and keeps the owner and any link to the file.
func Replace(path string, data []byte, mode fs.FileMode) error {
	path = FollowLinks(path)
	folder, name := filepath.Split(path)
	file, err := os.CreateTemp(folder+".", "."+name+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if info, err := os.Stat(path); err == nil {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok {
			// Only root may give a file away; anyone else becomes its owner.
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
