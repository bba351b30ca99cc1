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

const (
	// stallFactor times the request timeout is how long a copy may move nothing. Hashing a big file moves nothing either.
	stallFactor = 10
)

// withRetries runs a step again if its stream is lost, or a directory vanished under it.
// The step must start afresh, and do no harm if it runs twice.
func withRetries(step func() error) error {
	mayPass := func(err error) bool { return errors.Is(err, pod.ErrLost) || errors.Is(err, errDirectoryVanished) }
	return backoff.Retry(mayPass, step)
}

// execUnlessStalled ends a command whose input and output stand still, as on a disk that hangs.
func execUnlessStalled(ctx context.Context, c pod.Container, command pod.Command) (int, error) {
	limit := stallFactor * c.Client.RequestTimeout()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(limit, func() {
		cancel(fmt.Errorf("the copy moved nothing for %s (%d times request_timeout): check the container's disk, or raise the limit", limit, stallFactor))
	})
	defer timer.Stop()
	moved := activityWriter(func() { timer.Reset(limit) })
	if command.Stdin != nil {
		command.Stdin = io.TeeReader(command.Stdin, moved)
	}
	if command.Stdout != nil {
		command.Stdout = io.MultiWriter(command.Stdout, moved)
	}
	return c.Exec(ctx, command)
}

// activityWriter is called for each write.
type activityWriter func()

func (p activityWriter) Write(data []byte) (int, error) {
	p()
	return len(data), nil
}
