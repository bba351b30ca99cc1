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
	"time"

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

// A result is the median of maxRounds rounds, or of those that started within roundsBudget.
const (
	maxRounds    = 5
	roundsBudget = 25 * time.Second
)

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
		next := row{scenario: s}
		next.ours, err = ours.measure(ctx, s)
		if err != nil {
			return err
		}
		if !s.onlyKubeplay && !onlyOurs {
			next.theirs, err = theirs.measure(ctx, s)
			if err != nil {
				return err
			}
		}
		rows = append(rows, next)
		if checkout := os.Getenv("MITOGEN"); checkout != "" && s.targetOverMitogen > 0 && !onlyOurs {
			next.title = s.title + ", against Mitogen"
			next.targetRatio = s.targetOverMitogen
			next.theirs, err = theirs.underMitogen(checkout).measure(ctx, s)
			if err != nil {
				return err
			}
			rows = append(rows, next)
		}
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

// measure runs the rounds of a scenario, and returns one sample for each.
func (c contender) measure(ctx context.Context, s scenario) (samples []float64, err error) {
	if s.delayed {
		c.Kubeconfig = c.delayedKubeconfig
	}
	c.emptyTime, err = c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	err = c.runRounds(ctx, roundsBudget, func(ctx context.Context, t trial) error {
		sample, err := s.measure(ctx, t)
		samples = append(samples, sample)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s on %s: %w", s.name, c.Name, err)
	}
	fmt.Fprintf(os.Stderr, "%s on %s: %.4g %s (an empty playbook: %s)\n",
		s.name, c.Name, samples, s.unit, c.emptyTime.Round(time.Millisecond))
	return samples, nil
}

// prepare warms up, and returns the time of an empty playbook.
func (c contender) prepare(ctx context.Context) (time.Duration, error) {
	if err := c.warmUp(ctx); err != nil {
		return 0, err
	}
	return c.timeEmptyPlaybook(ctx)
}

// runRounds runs round up to maxRounds times. It starts no further round once the budget is used up.
func (c contender) runRounds(ctx context.Context, budget time.Duration, round func(context.Context, trial) error) error {
	start := time.Now()
	for done := 0; done < maxRounds && time.Since(start) < budget; done++ {
		if err := c.runRound(ctx, round); err != nil {
			return err
		}
	}
	return nil
}

func median[T float64 | time.Duration](samples []T) T {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
