// Package rig sets kubeplay and the incumbent up side by side, for the benchmark and the comparison.
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

// Rig holds both contenders, and a temporary directory that is removed when Main returns.
type Rig struct {
	Kubeplay, Incumbent Side
	Dir                 string
}

// Side is one contender's Ansible.
type Side struct {
	Name string
	testenv.Ansible
}

// Main runs work with a fresh build of kubeplay, cleans up, also after Ctrl-C, and exits non-zero on an error.
func Main(work func(context.Context, Rig) error) {
	if err := run(work); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run builds and installs kubeplay in a temporary directory, and calls work with it.
func run(work func(context.Context, Rig) error) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	if os.Getenv(testcluster.Variable) == "" {
		return fmt.Errorf("no cluster: use `make bench` or `make compare`, or set %s to a throwaway cluster's kubeconfig",
			testcluster.Variable)
	}
	kubeconfig, err := filepath.Abs(os.Getenv(testcluster.Variable))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "kubeplay-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	// The playbooks are written to dir. A collections directory next to them would shadow the incumbent, so install deeper.
	built, err := testenv.Install(ctx, filepath.Join(dir, "build"), false)
	if err != nil {
		return err
	}
	return work(ctx, newRig(dir, built.Collections, kubeconfig))
}

// newRig returns the two contenders. Only kubeplay's side searches the collections path that holds the drop-in.
func newRig(dir, collections, kubeconfig string) Rig {
	side := func(name, toolset, collections string) Side {
		return Side{name, testenv.Ansible{
			Toolset: toolset, Home: dir, Collections: collections, Kubeconfig: kubeconfig,
			// The incumbent keeps its discovery cache in the temporary directory.
			Env: map[string]string{"TMPDIR": dir},
		}}
	}
	ours := side("kubeplay", testenv.Newest, collections)
	// The install has also written a file to its own HOME, which a user's Ansible finds there.
	ours.Env["ANSIBLE_CONNECTION_PLUGINS"] = filepath.Join(collections, "../.ansible/plugins/connection")
	return Rig{
		Kubeplay:  ours,
		Incumbent: side("the incumbent", testenv.Incumbent, ""),
		Dir:       dir,
	}
}

// Tail returns the end of a run's output, where its failure is.
func Tail(output string) string {
	const limit = 3000
	return output[max(0, len(output)-limit):]
}
