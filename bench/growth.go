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

// measureGrowth measures a growth at both sizes, and returns a row for each of its metrics.
func (c contender) measureGrowth(ctx context.Context, g growth) (rows []growthRow, err error) {
	c.emptyTime, err = c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	baseline, err := c.measureAtSize(ctx, g, g.baseline)
	if err != nil {
		return nil, err
	}
	tenfold, err := c.measureAtSize(ctx, g, 10*g.baseline)
	if err != nil {
		return nil, err
	}
	for i, metric := range g.metrics {
		rows = append(rows, growthRow{metric, baseline[i], tenfold[i]})
	}
	return rows, nil
}

// measureAtSize runs the rounds of a growth at one size, and returns each metric's samples.
func (c contender) measureAtSize(ctx context.Context, g growth, size int) ([][]float64, error) {
	byMetric := make([][]float64, len(g.metrics))
	err := c.runRounds(ctx, growthBudget, func(ctx context.Context, t trial) error {
		samples, err := g.measure(ctx, t, size)
		for i, sample := range samples {
			byMetric[i] = append(byMetric[i], sample)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s at %d: %w", g.name, size, err)
	}
	fmt.Fprintf(os.Stderr, "%s at %d: %.4g\n", g.name, size, byMetric)
	return byMetric, nil
}
