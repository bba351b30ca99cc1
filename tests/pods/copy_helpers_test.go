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

// cutAfter returns the container behind a proxy that breaks each stream once limit bytes have passed in one direction.
func cutAfter(t *testing.T, c pod.Container, limit int) pod.Container {
	t.Helper()
	return viaProxy(t, c, time.Minute, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(testfaults.CutStreams(w, limit), r)
	})
}

// wantChanges runs a copy three times: as a dry run, for real, and again.
// The first two must each report count changes, and the third none.
func wantChanges(t *testing.T, count int, options transfer.Options, run copyFunc) {
	t.Helper()
	for round, want := range []int{count, count, 0} {
		options.DryRun = round == 0
		changes, err := run(options)
		if err != nil || len(changes) != want {
			t.Fatalf("round %d made %d changes, want %d: %v\n%.2000s", round, len(changes), want, err, fmt.Sprint(changes))
		}
	}
}

// copyFunc runs a prepared copy with the given options.
type copyFunc func(transfer.Options) ([]transfer.Change, error)

// put prepares a copy into the container.
func put(t *testing.T, c pod.Container, local, remote string) copyFunc {
	return func(options transfer.Options) ([]transfer.Change, error) {
		return transfer.Put(t.Context(), c, transfer.Source{Path: local}, remote, options)
	}
}

// get prepares a copy out of the container.
func get(t *testing.T, c pod.Container, remote, local string) copyFunc {
	return func(options transfer.Options) ([]transfer.Change, error) {
		return transfer.Get(t.Context(), c, remote, local, options)
	}
}

// wantCopyFailure runs a copy, and expects an error that contains cause.
func wantCopyFailure(t *testing.T, cause string, run copyFunc) {
	t.Helper()
	if _, err := run(transfer.Options{}); err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got %v, want a failure that says %q", err, cause)
	}
}

// viaProxy returns the container with a client whose requests go through fault, and time out after limit.
func viaProxy(t *testing.T, c pod.Container, limit time.Duration, fault testfaults.Fault) pod.Container {
	t.Helper()
	options := cluster.Options{Host: testcluster.Front(t, fault), APIKey: "unused", RequestTimeout: limit}
	client, err := cluster.NewPool().Connect(t.Context(), options)
	testfaults.Must(t, err)
	c.Client = client
	return c
}
