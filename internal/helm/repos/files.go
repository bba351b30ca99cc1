// Package repos keeps chart repositories and registry logins in Helm's own files, where the helm program finds them.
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

const lockLimit = 30 * time.Second

// unparsable leaves out the parser's words, which may quote a password.
func unparsable(path, what string) error {
	return fmt.Errorf("%s is not a valid %s, and was left as it is; mend or remove it", path, what)
}

// locked runs change under the lock that `helm repo add` takes: NAME.lock for NAME.yaml.
func locked(ctx context.Context, path string, change func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(strings.TrimSuffix(path, filepath.Ext(path)) + ".lock")
	ctx, cancel := context.WithTimeout(ctx, lockLimit)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, file.LockPoll); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another program has held %s for %s; try again when it has ended", lock.Path(), lockLimit)
	} else if err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer func() { _ = lock.Unlock() }()
	return change()
}

func replace(path string, data []byte, mode fs.FileMode) error {
	if err := file.Replace(path, data, mode); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
