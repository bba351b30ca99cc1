package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"kubeplay/tests/rig/testcluster"
)

// A result is the median of maxRounds rounds, or of those that started before the earlier ones had used up a budget.
// A row with a target ratio has the larger one, since that ratio is only as steady as the slower side's time.
const (
	maxRounds    = 5
	roundsBudget = 25 * time.Second
	ratioBudget  = time.Minute
)

// measureScenario runs the rounds of a scenario on each side, and returns each side's samples.
func measureScenario(ctx context.Context, s scenario, sides []contender) ([][]float64, error) {
	samples := make([][]float64, len(sides))
	budget := roundsBudget
	if s.targetRatio > 0 {
		budget = ratioBudget
	}
	err := takeTurns(len(sides), budget, func(i int) (time.Duration, error) {
		side := sides[i]
		if s.delayed {
			side.Kubeconfig = side.delayedKubeconfig
		}
		if len(samples[i]) == 0 {
			if err := side.warmUp(ctx); err != nil {
				return 0, err
			}
		}
		return side.runRound(ctx, func(ctx context.Context, t trial) error {
			sample, err := s.measure(ctx, t)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", s.name, t.Name, err)
			}
			samples[i] = append(samples[i], sample)
			fmt.Fprintf(os.Stderr, "%s on %s: %.4g %s (an empty playbook: %s)\n",
				s.name, t.Name, sample, s.unit, t.emptyTime.Round(time.Millisecond))
			return nil
		})
	})
	return samples, err
}

// takeTurns runs up to maxRounds rounds for each of count sides. They alternate, so that a change in the machine's speed affects them all.
// round returns the time that it has used, and a side that has used up the budget gets no further round.
func takeTurns(count int, budget time.Duration, round func(side int) (time.Duration, error)) error {
	used := make([]time.Duration, count)
	for range maxRounds {
		for side := range count {
			if used[side] >= budget {
				continue
			}
			took, err := round(side)
			if err != nil {
				return err
			}
			used[side] += took
		}
	}
	return nil
}

// runRound runs one round in a fresh namespace, cleans up after it, and returns how long that took.
// It first waits up to a minute for the last round's namespace to go, since deleting that takes processor time.
// Then it times an empty playbook.
func (c contender) runRound(ctx context.Context, round func(context.Context, trial) error) (took time.Duration, err error) {
	const limit = 10 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := testcluster.AwaitRemovals(ctx, c.directKubeconfig); err != nil {
		return 0, err
	}
	c.emptyTime, err = c.timeEmptyPlaybook(ctx)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	namespace, remove, err := testcluster.NewNamespace(ctx, c.directKubeconfig)
	if err != nil {
		return 0, err
	}
	t := trial{contender: c, namespace: namespace}
	if err := round(ctx, t); err != nil {
		return 0, errors.Join(err, remove())
	}
	// The namespace controller would take longer to delete many objects than the next round waits.
	err = errors.Join(t.deleteObjects(ctx), remove())
	return time.Since(start), err
}

func median[T float64 | time.Duration](samples []T) T {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
