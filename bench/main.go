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

type scenario struct {
	name, title string
	// unit is that of the figure that measure returns.
	unit string
	// At most one of these is the target: how many times less than the incumbent, or an upper bound.
	ratio, under float64
	// overMitogen, if set, is the target of a further row, against the incumbent under Mitogen.
	overMitogen float64
	// distant puts a delay between Ansible and the server.
	distant      bool
	onlyKubeplay bool
	// measure does the work once in a fresh namespace, and fails unless it was really done.
	measure func(context.Context, trial) (float64, error)
}

// A figure is the median of mostRounds, or of those that began within roundsBudget.
const (
	mostRounds   = 5
	roundsBudget = 25 * time.Second
)

func main() {
	onlyOurs := flag.Bool("ours", false, "leave the incumbent out")
	flag.Parse()
	rig.Main(func(ctx context.Context, r rig.Rig) error { return benchmark(ctx, r, flag.Arg(0), *onlyOurs) })
}

func benchmark(ctx context.Context, r rig.Rig, pattern string, onlyOurs bool) error {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return !wanted.MatchString(s.name) })
	grown := slices.DeleteFunc(slices.Clone(growths), func(g growth) bool { return !wanted.MatchString(g.name) })
	if len(chosen)+len(grown) == 0 {
		return fmt.Errorf("no scenario matches %q: docs/performance.md has their names", pattern)
	}
	ours, theirs, err := contenders(ctx, r)
	if err != nil {
		return err
	}
	var rows []row
	var growthRows []growthRow
	// The rows that were measured are worth printing even if a later one fails.
	defer func() { fmt.Print(table(rows), growthTable(growthRows)) }()
	for _, s := range chosen {
		next := row{scenario: s}
		next.ours, err = ours.figures(ctx, s)
		if err != nil {
			return err
		}
		if !s.onlyKubeplay && !onlyOurs {
			next.theirs, err = theirs.figures(ctx, s)
			if err != nil {
				return err
			}
		}
		rows = append(rows, next)
		if checkout := os.Getenv("MITOGEN"); checkout != "" && s.overMitogen > 0 && !onlyOurs {
			next.title = s.title + ", against Mitogen"
			next.ratio = s.overMitogen
			next.theirs, err = theirs.underMitogen(checkout).figures(ctx, s)
			if err != nil {
				return err
			}
			rows = append(rows, next)
		}
	}
	for _, g := range grown {
		next, err := ours.grow(ctx, g)
		if err != nil {
			return err
		}
		growthRows = append(growthRows, next...)
	}
	return nil
}

func (c contender) figures(ctx context.Context, s scenario) (figures []float64, err error) {
	if s.distant {
		c.Kubeconfig = c.distantKubeconfig
	}
	c.empty, err = c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	err = c.rounds(ctx, roundsBudget, func(ctx context.Context, t trial) error {
		figure, err := s.measure(ctx, t)
		figures = append(figures, figure)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s on %s: %w", s.name, c.Name, err)
	}
	fmt.Fprintf(os.Stderr, "%s on %s: %.4g %s (an empty playbook: %s)\n", s.name, c.Name, figures, s.unit, c.empty.Round(time.Millisecond))
	return figures, nil
}

// prepare warms up, and returns the time of an empty playbook.
func (c contender) prepare(ctx context.Context) (time.Duration, error) {
	if err := c.warmUp(ctx); err != nil {
		return 0, err
	}
	return c.timeEmpty(ctx)
}

func (c contender) rounds(ctx context.Context, budget time.Duration, round func(context.Context, trial) error) error {
	for began, done := time.Now(), 0; done < mostRounds && time.Since(began) < budget; done++ {
		if err := c.try(ctx, round); err != nil {
			return err
		}
	}
	return nil
}

func median[T float64 | time.Duration](figures []T) T {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
