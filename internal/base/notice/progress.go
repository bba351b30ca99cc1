package notice

import (
	"context"
	"time"

	"kubeplay/internal/base/parallel"
)

const (
	firstReportDelay  = 3 * time.Second
	maxReportInterval = 30 * time.Second
)

// ReportWhile calls wait. If that takes more than a few seconds, it polls describe, and shows each new description as a
// progress line. describe runs concurrently with wait, and may return "" to show nothing.
func ReportWhile(ctx context.Context, describe func(context.Context) string, wait func()) {
	sink, hasSink := ctx.Value(sinkKey{}).(Sink)
	if !hasSink {
		wait()
		return
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	parallel.All(
		func() {
			defer stop()
			wait()
		},
		func() { reportProgress(waiting, sink, describe) },
	)
}

// reportProgress polls describe until ctx ends. The interval grows after each line, so that a state that keeps changing does
// not flood the output.
func reportProgress(ctx context.Context, sink Sink, describe func(context.Context) string) {
	shown := ""
	interval := time.Second
	delay := firstReportDelay
	for parallel.Sleep(ctx, delay) == nil {
		if line := describe(ctx); line != "" && line != shown && ctx.Err() == nil {
			sink.Progress(line)
			shown = line
			interval = min(interval+time.Second, maxReportInterval)
		}
		delay = interval
	}
}
