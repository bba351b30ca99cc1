//go:build integration

// Package tests runs the built program through real Ansible, against a real cluster. See CONTRIBUTING.md.
package tests

import (
	"context"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"kubeplay/tests/rig/testenv"
)

var (
	// suite ends at Ctrl-C, which the runs would not hear in their own process groups.
	suite context.Context
	// runs is held for reading by each process that a test has started.
	runs sync.RWMutex

	buildDir   string
	plainBuild = sync.OnceValues(func() (testenv.Installation, error) {
		return testenv.Install(suite, filepath.Join(buildDir, "plain"), false)
	})
	raceBuild = sync.OnceValues(func() (testenv.Installation, error) {
		return testenv.Install(suite, filepath.Join(buildDir, "race"), true)
	})
)

func TestMain(m *testing.M) {
	var err error
	buildDir, err = os.MkdirTemp("", "kubeplay-")
	if err != nil {
		log.Fatal(err)
	}
	var stop context.CancelFunc
	suite, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)

	finished := make(chan int)
	go func() { finished <- m.Run() }()
	code := 130
	select {
	case code = <-finished:
	case <-suite.Done():
		runs.Lock()
	}

	stop()
	if err := os.RemoveAll(buildDir); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

// installed returns the program and its collections, built once for all tests.
func installed(t *testing.T) testenv.Installation {
	t.Helper()
	return mustBuild(t, plainBuild)
}

// installedWithRace is installed, with the race detector wherever `make test` uses it.
func installedWithRace(t *testing.T) testenv.Installation {
	t.Helper()
	if os.Getenv("KUBEPLAY_TEST_RACE") != "true" {
		return installed(t)
	}
	return mustBuild(t, raceBuild)
}

func mustBuild(t *testing.T, build func() (testenv.Installation, error)) testenv.Installation {
	t.Helper()
	installation, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return installation
}
