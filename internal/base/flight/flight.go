// Package flight lets concurrent callers share one run of slow work. Unlike x/sync's singleflight,
// the work outlives the caller that began it, and is cancelled when the last caller gives up.
package flight

import (
	"context"
	"fmt"
	"sync"
)

// Group shares runs by key. Its zero value is ready to use.
type Group[T any] struct {
	mu   sync.Mutex
	runs map[string]*run[T]
}

// run is one execution of the work. value and err may be read once done is closed.
type run[T any] struct {
	cancel  context.CancelFunc
	done    chan struct{}
	waiters int
	value   T
	err     error
}

// Do returns the result of the run in progress for key, and starts work if there is none.
func (g *Group[T]) Do(ctx context.Context, key string, work func(context.Context) (T, error)) (T, error) {
	r := g.join(ctx, key, work)
	defer g.leave(key, r)
	select {
	case <-r.done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

// join adds a waiter to the run for key, and starts one if there is none. A panic in work becomes the run's error.
func (g *Group[T]) join(ctx context.Context, key string, work func(context.Context) (T, error)) *run[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	if r := g.runs[key]; r != nil {
		r.waiters++
		return r
	}
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &run[T]{cancel: cancel, done: make(chan struct{}), waiters: 1}
	if g.runs == nil {
		g.runs = map[string]*run[T]{}
	}
	g.runs[key] = r
	go func() {
		defer func() {
			// No task's own recovery covers this goroutine.
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("internal error: %v", cause)
			}
			g.mu.Lock()
			defer g.mu.Unlock()
			g.forget(key, r)
			close(r.done)
		}()
		r.value, r.err = work(detached)
	}()
	return r
}

// leave removes a waiter. The last one cancels the run, and waits for it to end.
func (g *Group[T]) leave(key string, r *run[T]) {
	g.mu.Lock()
	r.waiters--
	last := r.waiters == 0
	if last {
		g.forget(key, r)
	}
	g.mu.Unlock()
	if last {
		// Waiting here means that no child process is left once a cancelled task has returned.
		r.cancel()
		<-r.done
	}
}

// forget removes a run from the group, unless a newer run has taken its key. The caller must hold g.mu.
func (g *Group[T]) forget(key string, r *run[T]) {
	if g.runs[key] == r {
		delete(g.runs, key)
	}
}
