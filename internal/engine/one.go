package engine

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/child"
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/task"
)

// ServeOne serves the task of one connection. It returns when that ends, or soon after it is cancelled.
// If the task has opened a port-forward, it returns only when the forward ends.
func ServeOne(ctx context.Context, conn net.Conn, run Runner, record Record) {
	var opened atomic.Pointer[forward.Forward]
	taskCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		serveConn(taskCtx, conn, record, func(ctx context.Context, request task.Request) ansible.Encoded {
			context.AfterFunc(ctx, cancel) // The caller may hang up, which starts the grace period.
			request.OnForward = func(f *forward.Forward) {
				// This comes before the result, so that the caller's locks and pipes are free when it has that.
				child.CloseInherited()
				opened.Store(f)
			}
			return run(ctx, request)
		})
	}()
	select {
	case <-done:
	case <-taskCtx.Done():
		awaitCancelled(done)
	}
	if f := opened.Load(); f != nil {
		f.Serve(ctx)
	}
}

// awaitCancelled waits until cancelled tasks are done, but no longer than the grace period.
func awaitCancelled(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(gracePeriod):
	}
}
