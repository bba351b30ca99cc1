package file

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// LockPoll is the time between two tries at a lock.
const LockPoll = 10 * time.Millisecond

// LockDirectory locks the folder itself, so that no file is left in it. It fails only if ctx ends first:
// on a file system that cannot lock a folder, as NFS cannot, the caller goes on without.
func LockDirectory(ctx context.Context, folder string, exclusive bool) (unlock func(), err error) {
	lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
	acquire := lock.TryRLockContext
	if exclusive {
		acquire = lock.TryLockContext
	}
	if locked, _ := acquire(ctx, LockPoll); !locked && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return func() { _ = lock.Close() }, nil
}
