package main

import (
	"context"
	"fmt"
	"os"
	"time"
)

// These are the largest factors by which ten times the work may multiply a metric.
const (
	linear = 12
	flat   = 1.2
)

const growthBudget = 10 * time.Second

// growth is a test of how kubeplay alone scales: the same work at a baseline size, and at ten times that.
type growth struct {
	name     string
	baseline int
	metrics  []metric
	// measure does the work once in a fresh namespace, and returns a value for each metric.
	measure func(ctx context.Context, t trial, size int) ([]float64, error)
}

// metric is one quantity that a growth measures, and the largest factor by which it may grow.
type metric struct {
	title, unit string
	maxFactor   float64
}

// growthRow holds one metric's samples at both sizes.
type growthRow struct {
	metric
	baseline, tenfold []float64
}

// measureGrowth measures a growth at both sizes in turn, and returns a row for each of its metrics.
func (c contender) measureGrowth(ctx context.Context, g growth) ([]growthRow, error) {
	if err := c.warmUp(ctx); err != nil {
		return nil, err
	}
	rows := make([]growthRow, len(g.metrics))
	for i, metric := range g.metrics {
		rows[i].metric = metric
	}
	sizes := []int{g.baseline, 10 * g.baseline}
	err := takeTurns(len(sizes), growthBudget, func(turn int) (time.Duration, error) {
		size := sizes[turn]
		return c.runRound(ctx, func(ctx context.Context, t trial) error {
			samples, err := g.measure(ctx, t, size)
			if err != nil {
				return fmt.Errorf("%s at %d: %w", g.name, size, err)
			}
			for i, sample := range samples {
				if size == g.baseline {
					rows[i].baseline = append(rows[i].baseline, sample)
				} else {
					rows[i].tenfold = append(rows[i].tenfold, sample)
				}
			}
			fmt.Fprintf(os.Stderr, "%s at %d: %.4g\n", g.name, size, samples)
			return nil
		})
	})
	return rows, err
}
