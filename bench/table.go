package main

import (
	"fmt"
	"strings"
)

type row struct {
	scenario
	ours, theirs []float64
}

var outcome = map[bool]string{true: "met", false: "MISSED"}

// markdown is a table that is ready for docs/performance.md, or nothing if it has no line.
func markdown(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n" + heading + "\n|---|---|---|---|---|\n" + strings.Join(lines, "\n") + "\n"
}

func growthTable(rows []growthRow) string {
	var lines []string
	for _, r := range rows {
		factor := median(r.tenfold) / median(r.usual)
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %.1fx | at most %gx: %s |",
			r.title, figure(r.usual, r.unit), figure(r.tenfold, r.unit), factor, r.most, outcome[factor > 0 && factor <= r.most]))
	}
	return markdown("| Work | Usual | Ten times | Growth | Target |", lines)
}

func table(rows []row) string {
	var lines []string
	for _, r := range rows {
		ratio := ""
		if r.speedUp() > 0 {
			ratio = fmt.Sprintf("%.1fx", r.speedUp())
		}
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s | %s |", r.title, figure(r.theirs, r.unit), figure(r.ours, r.unit), ratio, r.target()))
	}
	return markdown("| Work | kubernetes.core | kubeplay | Ratio | Target |", lines)
}

func figure(figures []float64, unit string) string {
	if len(figures) == 0 {
		return ""
	}
	if unit == "s" {
		return fmt.Sprintf("%.2f s", median(figures))
	}
	return strings.TrimSpace(fmt.Sprintf("%.0f %s", median(figures), unit))
}

// speedUp is zero where a ratio would mean nothing, as against a figure that is almost zero.
func (r row) speedUp() float64 {
	if len(r.theirs) == 0 || r.under > 0 || median(r.ours) <= 0 {
		return 0
	}
	return median(r.theirs) / median(r.ours)
}

func (r row) target() string {
	switch {
	case r.ratio > 0 && r.speedUp() == 0:
		return fmt.Sprintf("%gx: not measured", r.ratio)
	case r.ratio > 0:
		return fmt.Sprintf("%gx: %s", r.ratio, outcome[r.speedUp() >= r.ratio])
	case r.under > 0:
		return fmt.Sprintf("under %g %s: %s", r.under, r.unit, outcome[median(r.ours) < r.under])
	default:
		return ""
	}
}
