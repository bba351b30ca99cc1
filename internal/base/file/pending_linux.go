package file

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// openUnnamed opens a file that vanishes when it is closed, unless giveName is called.
func openUnnamed(directory string) (*os.File, error) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return nil, err
	}
	return os.OpenFile(directory, os.O_WRONLY|unix.O_TMPFILE, privateMode) //nolint:gosec // The user names the file.
}

// giveName links a file from openUnnamed into the file system at path.
func giveName(file *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", file.Fd()), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

// startFlush starts to write a range to the disk, and does not wait. Sync reports any failure.
func startFlush(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}
