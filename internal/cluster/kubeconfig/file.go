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

// Private is mode 0600; AsBefore is the mode that the file had.
const (
	Private  Access = true
	KeepMode Access = false
)

// lockLimit is both the longest wait for a lock and the age at which one counts as stale.
const lockLimit = 30 * time.Second

// Rewrite calls content under kubectl's lock, and puts what it returns, unless that is nil, in the file's place.
// It leaves either the old content or the new, keeps the owner and any symbolic link, and makes missing folders.
func Rewrite(ctx context.Context, path string, access Access, content func() ([]byte, error)) error {
	target := file.FollowLinks(path)
	folder, _ := filepath.Split(target)
	if err := os.MkdirAll(folder+".", 0o700); err != nil {
		return fmt.Errorf("cannot make the kubeconfig's folder: %w", err)
	}
	if target != path {
		// kubectl locks the name that it was given. Where we may not make that lock, neither may it.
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

// lock never breaks a stale lock: two that did so at once would both go on to write.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	name := path + ".lock"
	for started := time.Now(); ; {
		marker, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // Beside the user's own kubeconfig.
		if err == nil {
			_ = marker.Close()
			return func() { _ = os.Remove(name) }, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("cannot lock the kubeconfig: %w", err)
		}
		if info, err := os.Lstat(name); time.Since(started) > lockLimit || (err == nil && time.Since(info.ModTime()) > lockLimit) {
			return nil, fmt.Errorf("the kubeconfig has been locked for over %s, so the lock is probably stale; if no program is writing to it, remove %s",
				lockLimit, name)
		}
		if err := parallel.Sleep(ctx, file.LockPoll); err != nil {
			return nil, err
		}
	}
}
