// Command chart draws docs/benchmark.svg from the first table of docs/performance.md.
//
//	go run ./bench/chart
package main

import (
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"kubeplay/tests/rig/testenv"
)

var (
	pagePath  = filepath.Join(testenv.Root(), "docs", "performance.md")
	chartPath = filepath.Join(testenv.Root(), "docs", "benchmark.svg")

	// compared matches the rows that have a ratio to kubernetes.core.
	rowWithRatio = regexp.MustCompile(`(?m)^\| ([^|]+) \| ([^|]+) \| ([^|]+) \| ([\d.]+)x \|`)
)

// These are the chart's dimensions, in pixels.
const (
	width      = 800
	top        = 44 // where the first row starts
	rowHeight  = 22
	barsLeft   = 430
	longestBar = 200
)

func main() {
	chart, err := draw()
	if err == nil {
		err = os.WriteFile(chartPath, []byte(chart), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// draw returns the chart as SVG. It has a background of its own, so that it looks the same on light and dark pages.
func draw() (string, error) {
	page, err := os.ReadFile(pagePath)
	if err != nil {
		return "", err
	}
	firstTable, _, _ := strings.Cut(string(page), "\n## Against other tools")
	rows := rowWithRatio.FindAllStringSubmatch(firstTable, -1)
	if len(rows) == 0 {
		return "", errors.New(pagePath + " has no row with a ratio")
	}
	ratios := make([]float64, len(rows))
	largest := 0.0
	for i, row := range rows {
		ratios[i], err = strconv.ParseFloat(row[4], 64)
		if err != nil {
			return "", err
		}
		largest = max(largest, ratios[i])
	}

	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">
<title>%[3]s</title>
<rect width="%[1]d" height="%[2]d" rx="6" fill="#f6f8fa"/>
<text x="16" y="26" font-size="14" font-weight="bold">%[3]s</text>
`, width, top+len(rows)*rowHeight+8, "How many times faster kubeplay is than kubernetes.core")
	for i, row := range rows {
		work := html.EscapeString(strings.ReplaceAll(row[1], "`", ""))
		theirs := html.EscapeString(row[2])
		ours := html.EscapeString(row[3])
		y := top + i*rowHeight
		length := int(ratios[i] / largest * longestBar)
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>
<rect x="%d" y="%d" width="%d" height="14" fill="#0969da"/>
<text x="%d" y="%[2]d"><tspan font-weight="bold">%.1[8]fx</tspan> (%s to %s)</text>
`, barsLeft-8, y+11, work, barsLeft, y, length, barsLeft+length+6, ratios[i], theirs, ours)
	}
	return svg.String() + "</svg>\n", nil
}
