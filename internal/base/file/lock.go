package file

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// LockPoll is the time between two attempts to take a lock.
const LockPoll = 10 * time.Millisecond

// LockDirectory takes a shared or exclusive flock on the directory itself, so that no lock file is left in it. It fails only
// if ctx ends first. On a file system that cannot lock a directory, such as NFS, it succeeds without a lock.
func LockDirectory(ctx context.Context, directory string, exclusive bool) (unlock func(), err error) {
	lock := flock.New(directory, flock.SetFlag(os.O_RDONLY))
	acquire := lock.TryRLockContext
	if exclusive {
		acquire = lock.TryLockContext
	}
	if locked, _ := acquire(ctx, LockPoll); !locked && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return func() { _ = lock.Close() }, nil
}
