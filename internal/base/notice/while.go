package notice

import (
	"context"
	"time"

	"kubeplay/internal/base/parallel"
)

const (
	quietStart   = 3 * time.Second
	longestPause = 30 * time.Second
)

// ReportWhile runs a wait. If that lasts more than a few seconds, it shows what describe says whenever that changes.
// describe runs beside wait, and may return "" for nothing to say.
func ReportWhile(ctx context.Context, describe func(context.Context) string, wait func()) {
	sink, heard := ctx.Value(sinkKey{}).(Sink)
	if !heard {
		wait()
		return
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	jobs := []func(){
		func() {
			defer stop()
			wait()
		},
		func() { reportProgress(waiting, sink, describe) },
	}
	parallel.Each(len(jobs), len(jobs), func(i int) { jobs[i]() })
}

// reportProgress pauses longer after each line, so that a wait whose state never rests does not flood the output.
func reportProgress(ctx context.Context, sink Sink, describe func(context.Context) string) {
	shown := ""
	interval := time.Second
	for next := quietStart; parallel.Sleep(ctx, next) == nil; next = interval {
		if line := describe(ctx); line != "" && line != shown && ctx.Err() == nil {
			sink.Progress(line)
			shown = line
			interval = min(interval+time.Second, longestPause)
		}
	}
}
