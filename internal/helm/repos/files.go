// Package repos keeps chart repositories and registry logins in Helm's own files, where the helm command finds them.
package repos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"kubeplay/internal/base/file"
)

const lockTimeout = 30 * time.Second

// invalidFileError returns the error for a file that cannot be parsed. It omits the parser's error, which may quote a password.
func invalidFileError(path, what string) error {
	return fmt.Errorf("%s is not a valid %s, and was left as it is; fix or remove it", path, what)
}

// withLock runs change under the lock that `helm repo add` takes: NAME.lock for NAME.yaml.
func withLock(ctx context.Context, path string, change func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(strings.TrimSuffix(path, filepath.Ext(path)) + ".lock")
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	_, err := lock.TryLockContext(ctx, file.LockPoll)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another process has held %s for %s; try again when it has ended", lock.Path(), lockTimeout)
	}
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer func() { _ = lock.Unlock() }()
	return change()
}

// replaceFile writes a file atomically.
func replaceFile(path string, data []byte, mode fs.FileMode) error {
	if err := file.Replace(path, data, mode); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
