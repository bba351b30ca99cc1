package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"kubeplay/internal/base/backoff"
	"kubeplay/internal/pod"
)

// stallFactor times the request timeout is how long a copy may transfer no data.
// It is generous, since no data flows while the container hashes a big file.
const stallFactor = 10

// withRetries runs step, and runs it again if its stream was lost or a directory vanished while it was read.
// The step must start afresh, and be safe to run twice.
func withRetries(step func() error) error {
	isRetriable := func(err error) bool { return errors.Is(err, pod.ErrLost) || errors.Is(err, errDirectoryVanished) }
	return backoff.Retry(isRetriable, step)
}

// execUnlessStalled runs a command, and cancels it if its stdin and stdout are idle for too long, as on a disk that hangs.
func execUnlessStalled(ctx context.Context, c pod.Container, command pod.Command) (int, error) {
	limit := stallFactor * c.Client.RequestTimeout()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(limit, func() {
		cancel(fmt.Errorf("the copy moved nothing for %s (%d times request_timeout): check the container's disk, or raise the limit",
			limit, stallFactor))
	})
	defer timer.Stop()
	progress := activityWriter(func() { timer.Reset(limit) })
	if command.Stdin != nil {
		command.Stdin = io.TeeReader(command.Stdin, progress)
	}
	if command.Stdout != nil {
		command.Stdout = io.MultiWriter(command.Stdout, progress)
	}
	return c.Exec(ctx, command)
}

// activityWriter is a writer that calls itself on each write, and discards the data.
type activityWriter func()

func (p activityWriter) Write(data []byte) (int, error) {
	p()
	return len(data), nil
}
