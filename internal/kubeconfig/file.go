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
)

// Access says who may read a rewritten file.
type Access bool

// Private is mode 0600; AsBefore is the mode that the file had.
const (
	Private  Access = true
	AsBefore Access = false
)

const (
	maxFileSize = 64 << 20
	maxLinks    = 40
	// lockLimit is both the longest wait for a lock and the age at which one counts as stale.
	lockLimit = 30 * time.Second
	lockPause = 10 * time.Millisecond
)

func read(path string) (data []byte, found bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, false, nil
	case err != nil:
		return nil, false, err
	case !info.Mode().IsRegular():
		return nil, false, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileSize:
		return nil, false, fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	}
	data, err = os.ReadFile(path) //nolint:gosec // The user's own kubeconfig.
	return data, true, err
}

// Rewrite calls content under kubectl's lock, and puts what it returns, unless that is nil, in the file's place.
// It leaves either the old content or the new, keeps the owner and any symbolic link, and makes missing folders.
func Rewrite(ctx context.Context, path string, access Access, content func() ([]byte, error)) error {
	target := followLinks(path)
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
	if err := replace(target, data, access); err != nil {
		return fmt.Errorf("cannot write the kubeconfig %s: %w", path, err)
	}
	return nil
}

// followLinks also follows a link to a file that is yet to be made. It cleans no path, as ".." may follow a linked folder.
func followLinks(path string) string {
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

// lock never breaks a stale lock: two that did so at once would both go on to write.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	name := path + ".lock"
	for started := time.Now(); ; {
		file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // Beside the user's own kubeconfig.
		if err == nil {
			_ = file.Close()
			return func() { _ = os.Remove(name) }, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("cannot lock the kubeconfig: %w", err)
		}
		if info, err := os.Lstat(name); time.Since(started) > lockLimit || (err == nil && time.Since(info.ModTime()) > lockLimit) {
			return nil, fmt.Errorf("the kubeconfig has been locked for over %s, so the lock is probably stale; if no program is writing to it, remove %s",
				lockLimit, name)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(lockPause):
		}
	}
}

func replace(path string, data []byte, access Access) error {
	folder, name := filepath.Split(path)
	file, err := os.CreateTemp(folder+".", "."+name+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok {
			// Only root may give a file away; anyone else becomes its owner.
			_ = file.Chown(int(owner.Uid), int(owner.Gid))
		}
		if access == AsBefore {
			mode = info.Mode().Perm()
		}
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
