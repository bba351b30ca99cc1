package main

import (
	"os"
	"testing"
)

func TestChartIsUpToDate(t *testing.T) {
	want, err := draw()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(chartPath); string(got) != want {
		t.Errorf("%s does not show the figures of %s: run `go run ./bench/chart` (reading it: %v)", chartPath, pagePath, err)
	}
}
