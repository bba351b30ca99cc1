package main

import (
	"strings"
	"testing"
)

func TestTableTargets(t *testing.T) {
	tenTimes := scenario{unit: "ms", targetRatio: 10}
	memory := metric{unit: "MB", maxFactor: flat}
	for want, got := range map[string]string{
		"|  | 5 ms |  | 10x: not measured |":              scenarioTable([]row{{tenTimes, []float64{5}, nil}}),
		"| 50 ms | 5 ms | 10.0x | 10x: met |":             scenarioTable([]row{{tenTimes, []float64{5}, []float64{50}}}),
		"| 45 ms | 5 ms | 9.0x | 10x: MISSED |":           scenarioTable([]row{{tenTimes, []float64{5}, []float64{45}}}),
		"| 50 MB | 55 MB | 1.1x | at most 1.2x: met |":    growthTable([]growthRow{{memory, []float64{50}, []float64{55}}}),
		"| 50 MB | 65 MB | 1.3x | at most 1.2x: MISSED |": growthTable([]growthRow{{memory, []float64{50}, []float64{65}}}),
	} {
		if !strings.HasSuffix(got, want+"\n") {
			t.Errorf("want a row that ends in %q, got:%s", want, got)
		}
	}
}

func TestMedian(t *testing.T) {
	for want, samples := range map[float64][]float64{7: {7}, 2: {9, 1, 2}, 2.5: {4, 1, 3, 2}} {
		if got := median(samples); got != want {
			t.Errorf("%v: got %g, want %g", samples, got, want)
		}
	}
}
