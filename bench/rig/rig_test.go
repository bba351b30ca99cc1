package rig

import (
	"context"
	"strings"
	"testing"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

func TestRunNeedsAnExplicitCluster(t *testing.T) {
	t.Setenv(testcluster.Variable, "")
	err := run(func(context.Context, Rig) error {
		t.Error("the work ran with no cluster")
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), testcluster.Variable) {
		t.Errorf("got %v, want an error that names the variable", err)
	}
}

func TestNewRigKeepsTheDropInFromTheIncumbent(t *testing.T) {
	r := newRig("dir", "collections", "kubeconfig")
	if r.Kubeplay.Collections != "collections" || r.Kubeplay.Toolset != testenv.Newest {
		t.Errorf("kubeplay's side is %+v", r.Kubeplay)
	}
	if r.Incumbent.Collections != "" || r.Incumbent.Toolset != testenv.Incumbent {
		t.Errorf("the incumbent's side is %+v", r.Incumbent)
	}
}

func TestTail(t *testing.T) {
	end := strings.Repeat("x", 3000)
	for name, c := range map[string]struct{ output, want string }{
		"empty": {"", ""},
		"short": {"failed", "failed"},
		"long":  {"start" + end, end},
	} {
		if got := Tail(c.output); got != c.want {
			t.Errorf("%s: got %d bytes, want the last %d", name, len(got), len(c.want))
		}
	}
}
