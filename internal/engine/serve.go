package engine

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/child"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/pod/forward"
	"kubeplay/internal/task"
)

const (
	// pollInterval is how often the engine checks its controller and its idle time.
	pollInterval = 200 * time.Millisecond
	// gracePeriod is how long cancelled tasks get to stop what they started. An atomic task needs most of it to roll back.
	gracePeriod = 15 * time.Second
	// A loop that changes `environment:` starts an engine for each item, so when there are many, idle ones end early.
	manyEngines   = 8
	idleAmongMany = 2 * time.Second
	// trimAfter is the idle time after which the memory that a large task took is returned to the system.
	trimAfter = time.Second
)

// Engine serves tasks from a listening socket.
type Engine struct {
	Listener net.Listener
	Run      Runner
	Record   Record
	// Controller is the process whose end is the engine's, or 0 for none.
	Controller int
	// IdleLimit is how long the engine stays with no task and no port-forward.
	IdleLimit time.Duration

	// work counts the goroutines that accept connections, and that serve tasks and port-forwards.
	work sync.WaitGroup
	// forwards is the number of open port-forwards.
	forwards atomic.Int32

	mu        sync.Mutex
	running   int
	idleSince time.Time
}

// Serve runs the tasks that arrive, and the port-forwards that they open.
// It returns when ctx ends, the controller is gone, or the engine has been idle too long.
func (e *Engine) Serve(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e.idleSince = time.Now()
	e.work.Go(func() { e.accept(ctx) })
	done := make(chan struct{})
	go func() {
		e.work.Wait()
		close(done)
	}()

	becameIdle := e.pollUntil(ctx, e.newIdleCheck())
	e.stopListening()
	if becameIdle {
		// A task that arrived at the last moment is still served to its end.
		e.pollUntil(ctx, func() bool { return parallel.IsClosed(done) })
	}
	cancel()
	awaitCancelled(done)
}

// accept serves each connection in a goroutine of its own, until the listener is closed.
func (e *Engine) accept(ctx context.Context) {
	run := func(taskCtx context.Context, request task.Request) ansible.Encoded {
		request.OnForward = func(f *forward.Forward) { e.serveForward(ctx, f) }
		return e.Run(taskCtx, request)
	}
	for {
		conn, err := e.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // The process is out of descriptors until a task ends.
			time.Sleep(pollInterval)
			continue
		}
		e.addRunning(+1)
		e.work.Go(func() {
			defer e.addRunning(-1)
			serveConn(ctx, conn, e.Record, run)
		})
	}
}

// serveForward serves a port-forward in the background. The engine stays for as long as that is open.
func (e *Engine) serveForward(ctx context.Context, f *forward.Forward) {
	e.forwards.Add(1)
	e.work.Go(func() {
		defer e.forwards.Add(-1)
		f.Serve(ctx)
	})
}

// addRunning changes the number of running tasks, and restarts the idle time.
func (e *Engine) addRunning(change int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running += change
	e.idleSince = time.Now()
}

// idleFor returns how long no task has been running.
func (e *Engine) idleFor() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running > 0 {
		return 0
	}
	return time.Since(e.idleSince)
}

// pollUntil waits until reached returns true. It returns false if the run or ctx ends first.
func (e *Engine) pollUntil(ctx context.Context, reached func() bool) bool {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for e.Controller == 0 || child.Alive(e.Controller) {
		select {
		case <-ctx.Done():
			return false
		case <-ticker.C:
		}
		if reached() {
			return true
		}
	}
	return false
}

// newIdleCheck returns a function that reports whether the engine should exit. It also frees memory, once in each idle period.
func (e *Engine) newIdleCheck() func() bool {
	trimmed := false
	return func() bool {
		idle := e.idleFor()
		if idle > trimAfter && !trimmed {
			debug.FreeOSMemory()
		}
		trimmed = idle > trimAfter
		if e.forwards.Load() > 0 {
			return false
		}
		return idle > e.IdleLimit || (idle > idleAmongMany && e.countEngines() > manyEngines)
	}
}

// countEngines returns how many engines the run has, by their sockets.
func (e *Engine) countEngines() int {
	entries, _ := os.ReadDir(filepath.Dir(e.Listener.Addr().String()))
	return len(slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Type() != os.ModeSocket }))
}

// stopListening removes and closes the socket.
// It unlinks first: once the socket is closed, its path may be a successor's.
func (e *Engine) stopListening() {
	socket := e.Listener.Addr().String()
	_ = os.Remove(socket + ".stderr")
	_ = os.Remove(socket)
	_ = e.Listener.Close()
	_ = os.Remove(filepath.Dir(socket)) // Only the last engine finds the directory empty.
}
