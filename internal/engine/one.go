package engine

import (
	"context"
	"net"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/task"
)

// ServeOne serves the task of one connection. It returns when that ends, or soon after it is cancelled.
func ServeOne(ctx context.Context, conn net.Conn, run Runner, record Record) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	done := make(chan struct{})
	go func() {
		defer close(done)
		serveConn(ctx, conn, func(ctx context.Context, request task.Request) ansible.Encoded {
			context.AfterFunc(ctx, end)
			return run(ctx, request)
		}, record)
	}()
	select {
	case <-done:
		return
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(gracePeriod):
	}
}
