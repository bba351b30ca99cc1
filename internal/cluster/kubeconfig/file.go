package kubeconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"kubeplay/internal/base/file"
	"kubeplay/internal/base/parallel"
)

// Access says who may read a rewritten file.
type Access bool

// Private sets mode 0600, and KeepMode keeps the mode that the file had.
const (
	Private  Access = true
	KeepMode Access = false
)

// lockTimeout is both the longest wait for a lock and the age at which one counts as stale.
const lockTimeout = 30 * time.Second

// Rewrite takes kubectl's lock on the file, calls content, and atomically replaces the file with the result, unless that is
// nil. It keeps the file's owner and any symbolic link to it, and creates missing directories.
func Rewrite(ctx context.Context, path string, access Access, content func() ([]byte, error)) error {
	target := file.FollowLinks(path)
	directory, _ := filepath.Split(target)
	if err := os.MkdirAll(directory+".", 0o700); err != nil {
		return fmt.Errorf("cannot create the kubeconfig's directory: %w", err)
	}
	if target != path {
		// kubectl locks the link rather than its target. If we have no permission to create that lock, neither has kubectl.
		unlock, err := lock(ctx, path)
		if err == nil {
			defer unlock()
		} else if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
			return err
		}
	}
	unlock, err := lock(ctx, target)
	if err != nil {
		return err
	}
	defer unlock()
	data, err := content()
	if err != nil || data == nil {
		return err
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(target); err == nil && access == KeepMode {
		mode = info.Mode().Perm()
	}
	if err := file.Replace(target, data, mode); err != nil {
		return fmt.Errorf("cannot write the kubeconfig %s: %w", path, err)
	}
	return nil
}

// lock creates the lock file that kubectl uses for path, and waits while another process holds it.
// It reports a stale lock and does not remove it, because two processes that did so at once would both go on to write.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	name := path + ".lock"
	started := time.Now()
	for {
		lockFile, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // Next to the user's own kubeconfig.
		if err == nil {
			_ = lockFile.Close()
			return func() { _ = os.Remove(name) }, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("cannot lock the kubeconfig: %w", err)
		}
		info, err := os.Lstat(name)
		stale := err == nil && time.Since(info.ModTime()) > lockTimeout
		if stale || time.Since(started) > lockTimeout {
			return nil, fmt.Errorf("the kubeconfig has been locked for over %s, so the lock is probably stale; "+
				"if no process is writing to it, remove %s", lockTimeout, name)
		}
		if err := parallel.Sleep(ctx, file.LockPoll); err != nil {
			return nil, err
		}
	}
}
