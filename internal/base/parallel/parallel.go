// Package parallel runs a task's work concurrently without letting its panic end the other tasks, and has helpers for waiting.
package parallel

import (
	"fmt"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Each calls work for each index below count, at most limit at a time, and returns when all calls are done. If work panics,
// Each panics in the caller's goroutine, where the task can recover. The value includes the stack of the first panic.
func Each(count, limit int, work func(index int)) {
	var (
		group    errgroup.Group
		once     sync.Once
		panicked any
	)
	group.SetLimit(max(limit, 1))
	for index := range count {
		group.Go(func() error {
			defer func() {
				if value := recover(); value != nil {
					once.Do(func() { panicked = fmt.Sprintf("%v\n%s", value, debug.Stack()) })
				}
			}()
			work(index)
			return nil
		})
	}
	_ = group.Wait() // No work returns an error.
	if panicked != nil {
		panic(panicked)
	}
}

// All runs the jobs at once, and returns when all are done. A panic reaches the caller, as in Each.
func All(jobs ...func()) {
	Each(len(jobs), len(jobs), func(i int) { jobs[i]() })
}

// IsClosed reports whether a channel that only signals an end is closed, without waiting.
func IsClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
