// Command bench times kubeplay and the incumbent in one run, and prints their ratios.
// docs/performance.md has the method.
//
//	go run ./bench [-ours] [PATTERN]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"

	"kubeplay/bench/rig"
)

// scenarios are the table's rows. Each has a file of its own.
var scenarios = []scenario{
	floor, singleTasks, unchangedObjects, newObjects, readiness, idleEngine,
	pruneAgainstPlain, pruneAgainstKubectl,
	planAgainstCheck, planOfContexts,
	scaleUnchanged,
	execTrue, uriAgainstKubectl, bigForward,
	lookups,
	unchangedRelease,
	reconcile,
	largeInventory,
	rawInPod, modulesInPod,
	overSSH, sshAgainstRaw, localBecome,
	smallFilesOut, bigFileIn, bigFileOut, bigFileMemory,
	bigStdin, bigStdout, bigStreamMemory,
}

// growths give the second table's rows. They come last, since they leave the cluster's store large.
var growths = []growth{moreForks, longerRun, moreObjects, largerSet, longerList}

// scenario is one row of the first table: a piece of work, and its target.
type scenario struct {
	// name is what PATTERN matches, and title is the row's text.
	name, title string
	// unit is the unit of the value that measure returns.
	unit string
	// targetRatio, if set, is the target: how many times lower than the incumbent's our value must be.
	targetRatio float64
	// targetUnder, if set in place of targetRatio, is an upper bound for our value.
	targetUnder float64
	// targetOverMitogen, if set, is the target ratio of a further row, against the incumbent under Mitogen.
	targetOverMitogen float64
	// delayed adds latency between Ansible and the server.
	delayed      bool
	onlyKubeplay bool
	// measure does the work once in a fresh namespace, and fails unless it was really done.
	measure func(context.Context, trial) (float64, error)
}

func main() {
	onlyOurs := flag.Bool("ours", false, "leave the incumbent out")
	flag.Parse()
	rig.Main(func(ctx context.Context, r rig.Rig) error { return benchmark(ctx, r, flag.Arg(0), *onlyOurs) })
}

// benchmark runs the scenarios and growths whose names match pattern, and prints the tables.
func benchmark(ctx context.Context, r rig.Rig, pattern string, onlyOurs bool) error {
	selected, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return !selected.MatchString(s.name) })
	grown := slices.DeleteFunc(slices.Clone(growths), func(g growth) bool { return !selected.MatchString(g.name) })
	if len(chosen)+len(grown) == 0 {
		return fmt.Errorf("no scenario matches %q: docs/performance.md has their names", pattern)
	}
	ours, theirs, err := newContenders(ctx, r)
	if err != nil {
		return err
	}
	var rows []row
	var growthRows []growthRow
	// The rows that were measured are worth printing even if a later one fails.
	defer func() { fmt.Print(scenarioTable(rows), growthTable(growthRows)) }()
	for _, s := range chosen {
		sides := []contender{ours}
		if !s.onlyKubeplay && !onlyOurs {
			sides = append(sides, theirs)
		}
		if checkout := os.Getenv("MITOGEN"); checkout != "" && s.targetOverMitogen > 0 && !onlyOurs {
			sides = append(sides, theirs.underMitogen(checkout))
		}
		samples, err := measureScenario(ctx, s, sides)
		if err != nil {
			return err
		}
		rows = append(rows, rowsOf(s, samples)...)
	}
	for _, g := range grown {
		next, err := ours.measureGrowth(ctx, g)
		if err != nil {
			return err
		}
		growthRows = append(growthRows, next...)
	}
	return nil
}
