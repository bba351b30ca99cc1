package main

import (
	"context"
	"fmt"
	"os"
	"time"
)

// What ten times the work may multiply a figure by.
const linear, flat = 12, 1.2

const growthBudget = 10 * time.Second

// growth is work that kubeplay alone does, at its usual size and at ten times that.
type growth struct {
	name   string
	usual  int
	gauges []gauge
	// measure does the work once in a fresh namespace, and returns a figure for each gauge.
	measure func(ctx context.Context, t trial, size int) ([]float64, error)
}

type gauge struct {
	title, unit string
	most        float64
}

type growthRow struct {
	gauge
	usual, tenfold []float64
}

func (c contender) grow(ctx context.Context, g growth) (rows []growthRow, err error) {
	c.empty, err = c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	usual, err := c.atSize(ctx, g, g.usual)
	if err != nil {
		return nil, err
	}
	tenfold, err := c.atSize(ctx, g, 10*g.usual)
	if err != nil {
		return nil, err
	}
	for i, gauge := range g.gauges {
		rows = append(rows, growthRow{gauge, usual[i], tenfold[i]})
	}
	return rows, nil
}

// atSize returns the rounds' figures, by gauge.
func (c contender) atSize(ctx context.Context, g growth, size int) ([][]float64, error) {
	byGauge := make([][]float64, len(g.gauges))
	err := c.rounds(ctx, growthBudget, func(ctx context.Context, t trial) error {
		figures, err := g.measure(ctx, t, size)
		for i, figure := range figures {
			byGauge[i] = append(byGauge[i], figure)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s at %d: %w", g.name, size, err)
	}
	fmt.Fprintf(os.Stderr, "%s at %d: %.4g\n", g.name, size, byGauge)
	return byGauge, nil
}
