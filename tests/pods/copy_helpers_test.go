//go:build integration && !nopods

package pods

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/transfer"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// copyBox is the pod that the subtests of TestCopy and TestExecFiles share. Its methods are those subtests.
type copyBox struct{ e2e.Box }

// cutAfter reaches the container through a proxy that breaks each stream once so many bytes have passed one way.
func cutAfter(t *testing.T, c pod.Container, limit int) pod.Container {
	t.Helper()
	return through(t, c, time.Minute, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(testfaults.CutStreams(w, limit), r)
	})
}

// wantChanges predicts a copy, makes it, and repeats it. The first two must agree, and the third change nothing.
func wantChanges(t *testing.T, count int, options transfer.Options, run func(transfer.Options) ([]transfer.Change, error)) {
	t.Helper()
	for round, want := range []int{count, count, 0} {
		options.DryRun = round == 0
		changes, err := run(options)
		if err != nil || len(changes) != want {
			t.Fatalf("round %d made %d changes, want %d: %v\n%.2000s", round, len(changes), want, err, fmt.Sprint(changes))
		}
	}
}

func putting(t *testing.T, c pod.Container, local, remote string) func(transfer.Options) ([]transfer.Change, error) {
	return func(options transfer.Options) ([]transfer.Change, error) {
		return transfer.Put(t.Context(), c, transfer.Source{Path: local}, remote, options)
	}
}

func getting(t *testing.T, c pod.Container, remote, local string) func(transfer.Options) ([]transfer.Change, error) {
	return func(options transfer.Options) ([]transfer.Change, error) {
		return transfer.Get(t.Context(), c, remote, local, options)
	}
}

func wantCopyFailure(t *testing.T, cause string, run func(transfer.Options) ([]transfer.Change, error)) {
	t.Helper()
	if _, err := run(transfer.Options{}); err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got %v, want a failure that says %q", err, cause)
	}
}

// through reaches the container by way of a fault.
func through(t *testing.T, c pod.Container, limit time.Duration, fault testfaults.Fault) pod.Container {
	t.Helper()
	var err error
	c.Client, err = cluster.NewPool().Connect(t.Context(), cluster.Options{Host: testcluster.Front(t, fault), APIKey: "unused", RequestTimeout: limit})
	testfaults.Must(t, err)
	return c
}
