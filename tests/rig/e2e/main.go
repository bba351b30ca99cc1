// Package e2e runs the built binary through real Ansible, against the test cluster.
// The packages in tests share it, and each calls Main from its TestMain. See CONTRIBUTING.md.
package e2e

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"testing"
)

var (
	// suiteContext is the context that Context returns.
	suiteContext = context.Background()
	// suiteDir is a temporary directory that Main removes when the package's tests have ended.
	suiteDir string
	// liveProcesses is read-locked once for each running Process, so that Main can wait for them all to exit.
	liveProcesses sync.RWMutex
)

var errNoMain = errors.New("the package's TestMain must call e2e.Main")

// Main runs a package's tests and exits with their status.
// At Ctrl-C it stops the tests' processes first: they have their own process groups, so the signal does not reach them.
func Main(m *testing.M) {
	var err error
	suiteDir, err = os.MkdirTemp("", "kubeplay-")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	suiteContext = ctx

	finished := make(chan int)
	go func() { finished <- m.Run() }()
	code := 130
	select {
	case code = <-finished:
	case <-ctx.Done():
		liveProcesses.Lock()
	}

	stop()
	if err := os.RemoveAll(suiteDir); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

// Context returns a context that is cancelled at Ctrl-C. Unlike t.Context, it is still usable in a test's cleanup.
func Context() context.Context {
	return suiteContext
}
