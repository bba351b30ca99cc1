package cluster

import (
	"context"
	"flag"
	"strings"
	"testing"

	"kubeplay/internal/base/notice"
	"kubeplay/tests/rig/testfaults"
)

// TestMain fixes the property tests' seed; -rapid.seed still picks another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type object = map[string]any

var (
	must     = testfaults.Must
	tempFile = testfaults.File
)

// newPool returns a pool that sees no service account, even if the tests run in a pod.
func newPool(t *testing.T) *Pool {
	t.Helper()
	pool := NewPool()
	pool.serviceAccount = t.TempDir()
	return pool
}

func connect(t *testing.T, pool *Pool, o Options) *Client {
	t.Helper()
	client, err := pool.Connect(t.Context(), o)
	must(t, err)
	return client
}

// inline returns options with an inline kubeconfig of one cluster and one user.
func inline(cluster, user object) Options {
	return Options{KubeconfigInline: testfaults.Kubeconfig("test", cluster, user)}
}

// withNoticeLog returns a context whose warnings go to the returned log.
func withNoticeLog(t *testing.T) (context.Context, *notice.Log) {
	t.Helper()
	log := &notice.Log{}
	return notice.With(t.Context(), log), log
}

func want[T comparable](t *testing.T, what string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("%s: got %v, want %v", what, got, expected)
	}
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", texts)
	}
	wantText(t, err.Error(), texts...)
}

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from: %s", text, got)
		}
	}
}

func wantHidden(t *testing.T, err error, secret string) {
	t.Helper()
	if strings.Contains(err.Error(), secret) {
		t.Errorf("%q is shown in: %v", secret, err)
	}
}
