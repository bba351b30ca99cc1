package notice

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// linesOf returns the progress lines that ReportWhile shows during a wait of this length.
func linesOf(t *testing.T, length time.Duration, describe func(elapsed time.Duration) string) (lines []string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		ctx := With(t.Context(), &Log{OnProgress: func(line string) { lines = append(lines, line) }})
		ReportWhile(ctx, func(context.Context) string { return describe(time.Since(started)) }, func() { time.Sleep(length) })
		if took := time.Since(started); took != length {
			t.Errorf("a wait of %s took %s", length, took)
		}
	})
	return lines
}

func TestReportWhile(t *testing.T) {
	if lines := linesOf(t, 2*time.Second, time.Duration.String); lines != nil {
		t.Errorf("a short wait showed %q", lines)
	}
	byMinute := func(elapsed time.Duration) string { return elapsed.Truncate(time.Minute).String() }
	if lines := linesOf(t, 110*time.Second, byMinute); !slices.Equal(lines, []string{"0s", "1m0s"}) {
		t.Errorf("two states showed as %q", lines)
	}
	if lines := linesOf(t, 2*time.Minute, time.Duration.String); len(lines) != 14 {
		t.Errorf("two minutes of constant change showed %d lines", len(lines))
	}
}
