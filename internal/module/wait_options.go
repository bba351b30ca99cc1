package module

import (
	"context"

	"kubeplay/internal/cluster"
	"kubeplay/internal/notice"
	"kubeplay/internal/ready"
)

// waitOptions are those of the doc fragment kubeplay.core.wait.
type waitOptions struct {
	Wait          bool          `option:"wait"`
	WaitCondition waitCondition `option:"wait_condition"`
	WaitSleep     int64         `option:"wait_sleep"`
	WaitTimeout   int64         `option:"wait_timeout"`
}

type waitCondition struct {
	Type   string `option:"type"`
	Status string `option:"status"`
	Reason string `option:"reason"`
}

// waiter returns nil if the task does not wait.
func (o waitOptions) waiter(ctx context.Context, client *cluster.Client, strict bool) *ready.Waiter {
	if !o.Wait {
		if o.WaitCondition.Type != "" {
			notice.Warn(ctx, "wait_condition has no effect without wait: true.")
		}
		return nil
	}
	waiter := &ready.Waiter{Client: client, Goal: ready.Goal{Strict: strict}, Timeout: seconds(o.WaitTimeout), Poll: seconds(o.WaitSleep)}
	if condition := o.WaitCondition; condition.Type != "" {
		waiter.Goal.Condition = &ready.Condition{Type: condition.Type, Status: condition.Status, Reason: condition.Reason}
	} else if condition.Reason != "" {
		notice.Warn(ctx, "wait_condition has no effect without a type.")
	}
	return waiter
}
