// Command compare runs the test playbooks on kubeplay and on the incumbent, and lists each difference
// in the modules' results that docs/differences.md doesn't explain.
//
//	go run ./bench/compare [-explained] [PATTERN]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"sync"

	"kubeplay/bench/rig"
	"kubeplay/internal/base/parallel"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testopenshift"
)

// concurrency is how many playbooks run at once. The incumbent spends much of its time waiting between polls.
const concurrency = 4

func main() {
	explained := flag.Bool("explained", false, "also list the differences of tasks that have a differs: tag")
	flag.Parse()
	rig.Main(func(ctx context.Context, r rig.Rig) error { return compareAll(ctx, r, flag.Arg(0), *explained) })
}

// compareAll compares the playbooks that match pattern, and prints their findings. It fails if any difference is unexplained.
func compareAll(ctx context.Context, r rig.Rig, pattern string, showExplained bool) error {
	playbooks, err := matchingPlaybooks(pattern)
	if err != nil {
		return err
	}
	rows, err := readRows()
	if err != nil {
		return err
	}
	failures := 0
	var reporting sync.Mutex
	var cluster sync.RWMutex
	parallel.Each(len(playbooks), concurrency, func(i int) {
		// A playbook that must run alone takes the lock exclusively.
		access := cluster.RLocker()
		if playbooks[i].Alone {
			access = &cluster
		}
		access.Lock()
		found, err := compareOne(ctx, r, playbooks[i], rows)
		access.Unlock()

		reporting.Lock()
		defer reporting.Unlock()
		fmt.Println("==", playbooks[i].Name)
		if err != nil {
			fmt.Println(err)
			failures++
			return
		}
		fmt.Print(found.text(showExplained))
		failures += found.count(unexplained)
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failures > 0 {
		return fmt.Errorf("%d unexplained: fix kubeplay, or add a row to docs/differences.md and tag the task differs:ID", failures)
	}
	return nil
}

// matchingPlaybooks returns the comparable test playbooks whose names match pattern. It fails if there are none.
func matchingPlaybooks(pattern string) ([]testenv.Playbook, error) {
	selected, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	playbooks, err := testenv.Playbooks()
	if err != nil {
		return nil, err
	}
	playbooks = slices.DeleteFunc(playbooks, func(p testenv.Playbook) bool { return p.Uncompared || !selected.MatchString(p.Name) })
	if len(playbooks) == 0 {
		return nil, fmt.Errorf("no playbook in tests/playbooks matches %q", pattern)
	}
	return playbooks, nil
}

// compareOne runs a playbook on both sides, and compares the results. A tag that names no row makes its task unexplained.
func compareOne(ctx context.Context, r rig.Rig, playbook testenv.Playbook, rows rowIDs) (findings, error) {
	if playbook.Alone {
		if err := testcluster.AwaitRemovals(ctx, r.Kubeplay.Kubeconfig); err != nil {
			return nil, err
		}
	}
	if playbook.OpenShift {
		dir, err := os.MkdirTemp(r.Dir, "")
		if err != nil {
			return nil, err
		}
		server, err := testopenshift.Start(ctx, r.Kubeplay.Kubeconfig, dir)
		if err != nil {
			return nil, err
		}
		defer server.Stop()
		r.Kubeplay.Kubeconfig = server.Kubeconfig
		r.Incumbent.Kubeconfig = server.Kubeconfig
	}
	ours, err := play(ctx, r.Kubeplay, playbook)
	if err != nil {
		return nil, err
	}
	theirs, err := play(ctx, r.Incumbent, playbook)
	if err != nil {
		return nil, err
	}
	found := compareRecords(ours, theirs)
	for i, f := range found {
		if err := rows.check(f.task.rows()...); err != nil {
			found[i].outcome = unexplained
			found[i].differences = append([]string{err.Error()}, f.differences...)
		}
	}
	return found, nil
}
