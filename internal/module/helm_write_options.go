package module

import (
	"context"
	"time"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm"
)

// helmWriteOptions are those of the doc fragment kubeplay.core.helm_writes.
type helmWriteOptions struct {
	CleanupOnFail  bool   `option:"cleanup_on_fail"`
	DisableHook    bool   `option:"disable_hook"`
	Force          bool   `option:"force"`
	ForceConflicts bool   `option:"force_conflicts"`
	ServerSide     string `option:"server_side"`
	Wait           bool   `option:"wait"`
	WaitForJobs    bool   `option:"wait_for_jobs"`
	WaitStrategy   string `option:"wait_strategy"`
}

func (o helmWriteOptions) how(ctx context.Context, timeout time.Duration, maxHistory int) helm.Options {
	how := helm.Options{
		Timeout: timeout, Wait: o.Wait, WaitForJobs: o.WaitForJobs, Watcher: o.WaitStrategy == "watcher",
		CleanupOnFail: o.CleanupOnFail, DisableHooks: o.DisableHook, MaxHistory: maxHistory,
		Force: o.Force, ForceConflicts: o.ForceConflicts, ServerSide: o.ServerSide,
	}
	if how.WaitForJobs && !how.Wait {
		notice.Warn(ctx, "wait_for_jobs has no effect without wait: true.")
	}
	if how.Watcher && !how.Wait {
		notice.Warn(ctx, "wait_strategy has no effect without wait: true.")
	}
	return how
}
