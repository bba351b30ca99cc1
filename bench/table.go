package main

import (
	"fmt"
	"strings"
)

type row struct {
	scenario
	ours, theirs []float64
}

// table is Markdown, ready for docs/performance.md.
func table(rows []row) string {
	lines := []string{"", "| Work | The incumbent | kubeplay | Ratio | Target |", "|---|---|---|---|---|"}
	for _, r := range rows {
		ratio := ""
		if r.speedUp() > 0 {
			ratio = fmt.Sprintf("%.1fx", r.speedUp())
		}
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s | %s |", r.title, r.figure(r.theirs), r.figure(r.ours), ratio, r.target()))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (r row) figure(figures []float64) string {
	if len(figures) == 0 {
		return ""
	}
	if r.unit == "s" {
		return fmt.Sprintf("%.2f s", median(figures))
	}
	return fmt.Sprintf("%.0f %s", median(figures), r.unit)
}

// speedUp is zero where a ratio would mean nothing, as against a figure that is almost zero.
func (r row) speedUp() float64 {
	if len(r.theirs) == 0 || r.under > 0 || median(r.ours) <= 0 {
		return 0
	}
	return median(r.theirs) / median(r.ours)
}

func (r row) target() string {
	outcome := map[bool]string{true: "met", false: "MISSED"}
	switch {
	case r.ratio > 0:
		return fmt.Sprintf("%gx: %s", r.ratio, outcome[r.speedUp() >= r.ratio])
	case r.under > 0:
		return fmt.Sprintf("under %g %s: %s", r.under, r.unit, outcome[median(r.ours) < r.under])
	default:
		return ""
	}
}
