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
	"time"

	"kubeplay/internal/base/child"
	"kubeplay/internal/base/parallel"
)

const (
	checkEvery = 200 * time.Millisecond
	// Cancelled tasks get this long to stop what they started.
	gracePeriod = 3 * time.Second
	// A loop that changes `environment:` starts an engine for each item, so when there are many, idle ones end early.
	manyEngines   = 8
	idleAmongMany = 2 * time.Second
	// After this pause, what a large task took goes back to the system.
	trimAfter = time.Second
)

// Engine serves tasks from a listening socket.
type Engine struct {
	Listener net.Listener
	Run      Runner
	Record   Record
	// Controller is the process whose end is the engine's, or 0 for none.
	Controller int
	// IdleLimit is how long the engine stays with no task.
	IdleLimit time.Duration

	tasks sync.WaitGroup

	mu        sync.Mutex
	running   int
	idleSince time.Time
}

// Serve returns when ctx ends, the controller is gone, or the engine has been idle too long.
func (e *Engine) Serve(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e.idleSince = time.Now()
	e.tasks.Go(func() { e.accept(ctx) })
	done := make(chan struct{})
	go func() {
		e.tasks.Wait()
		close(done)
	}()

	if e.watch(ctx, e.idleTooLong()) {
		// A task that arrived at the last moment is still served to its end.
		e.stopListening()
		e.watch(ctx, func() bool { return parallel.IsClosed(done) })
	} else {
		e.stopListening()
	}
	cancel()
	select {
	case <-done:
	case <-time.After(gracePeriod):
	}
}

func (e *Engine) accept(ctx context.Context) {
	for {
		conn, err := e.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // Out of descriptors, until a task ends.
			time.Sleep(checkEvery)
			continue
		}
		e.count(+1)
		e.tasks.Go(func() {
			defer e.count(-1)
			serveConn(ctx, conn, e.Run, e.Record)
		})
	}
}

func (e *Engine) count(change int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running += change
	e.idleSince = time.Now()
}

func (e *Engine) idleFor() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running > 0 {
		return 0
	}
	return time.Since(e.idleSince)
}

// watch returns true once reached does, and false if the run ends first.
func (e *Engine) watch(ctx context.Context, reached func() bool) bool {
	ticker := time.NewTicker(checkEvery)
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

func (e *Engine) idleTooLong() func() bool {
	trimmed := false
	return func() bool {
		idle := e.idleFor()
		if idle > trimAfter && !trimmed {
			debug.FreeOSMemory()
		}
		trimmed = idle > trimAfter
		return idle > e.IdleLimit || idle > idleAmongMany && e.engines() > manyEngines
	}
}

func (e *Engine) engines() int {
	entries, _ := os.ReadDir(filepath.Dir(e.Listener.Addr().String()))
	return len(slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Type() != os.ModeSocket }))
}

// stopListening unlinks first: once the socket is closed, its path may be a successor's.
func (e *Engine) stopListening() {
	socket := e.Listener.Addr().String()
	_ = os.Remove(socket + ".stderr")
	_ = os.Remove(socket)
	_ = e.Listener.Close()
	_ = os.Remove(filepath.Dir(socket)) // Only the last engine finds the folder empty.
}
