package main

import (
	"fmt"
	"strings"
)

// row holds a scenario's samples. theirs is empty if the incumbent was not run.
type row struct {
	scenario
	ours, theirs []float64
}

// rowsOf returns a scenario's rows. The samples are kubeplay's, and then, if they were run, the incumbent's without and with Mitogen.
func rowsOf(s scenario, samples [][]float64) []row {
	rows := []row{{scenario: s, ours: samples[0]}}
	if len(samples) > 1 {
		rows[0].theirs = samples[1]
	}
	if len(samples) > 2 {
		s.title += ", against Mitogen"
		s.targetRatio = s.targetOverMitogen
		rows = append(rows, row{scenario: s, ours: samples[0], theirs: samples[2]})
	}
	return rows
}

// outcome returns the word for whether a target was met.
func outcome(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

// markdownTable returns a table for docs/performance.md, or "" if there are no lines.
func markdownTable(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n" + heading + "\n|---|---|---|---|---|\n" + strings.Join(lines, "\n") + "\n"
}

// growthTable formats the growths' results.
func growthTable(rows []growthRow) string {
	var lines []string
	for _, r := range rows {
		factor := median(r.tenfold) / median(r.baseline)
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %.1fx | at most %gx: %s |",
			r.title, formatMedian(r.baseline, r.unit), formatMedian(r.tenfold, r.unit), factor, r.maxFactor,
			outcome(factor > 0 && factor <= r.maxFactor)))
	}
	return markdownTable("| Work | Usual | Ten times | Growth | Target |", lines)
}

// scenarioTable formats the scenarios' results.
func scenarioTable(rows []row) string {
	var lines []string
	for _, r := range rows {
		ratio := ""
		if r.speedUp() > 0 {
			ratio = fmt.Sprintf("%.1fx", r.speedUp())
		}
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s | %s |",
			r.title, formatMedian(r.theirs, r.unit), formatMedian(r.ours, r.unit), ratio, r.target()))
	}
	return markdownTable("| Work | kubernetes.core | kubeplay | Ratio | Target |", lines)
}

// formatMedian formats the median of the samples with its unit, or returns "" if there are none.
func formatMedian(samples []float64, unit string) string {
	if len(samples) == 0 {
		return ""
	}
	if unit == "s" {
		return fmt.Sprintf("%.2f s", median(samples))
	}
	return strings.TrimSpace(fmt.Sprintf("%.0f %s", median(samples), unit))
}

// speedUp returns the incumbent's median divided by ours.
// It is zero where a ratio would mean nothing: without the incumbent, or for a target
// that is an upper bound, whose value may be almost zero.
func (r row) speedUp() float64 {
	if len(r.theirs) == 0 || r.targetUnder > 0 || median(r.ours) <= 0 {
		return 0
	}
	return median(r.theirs) / median(r.ours)
}

// target returns the text of the row's target, and whether it was met.
func (r row) target() string {
	switch {
	case r.targetRatio > 0 && r.speedUp() == 0:
		return fmt.Sprintf("%gx: not measured", r.targetRatio)
	case r.targetRatio > 0:
		return fmt.Sprintf("%gx: %s", r.targetRatio, outcome(r.speedUp() >= r.targetRatio))
	case r.targetUnder > 0:
		return fmt.Sprintf("under %g %s: %s", r.targetUnder, r.unit, outcome(median(r.ours) < r.targetUnder))
	default:
		return ""
	}
}
