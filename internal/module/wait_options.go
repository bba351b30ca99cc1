package module

import (
	"context"
	"fmt"
	"time"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

// waitOptions are those of the doc fragment kubeplay.core.wait.
type waitOptions struct {
	Wait          bool          `option:"wait"`
	WaitCondition waitCondition `option:"wait_condition"`
	WaitSleep     int64         `option:"wait_sleep"`
	WaitTimeout   int64         `option:"wait_timeout"`
}

// waitForOptions add those of the doc fragment kubeplay.core.wait_for.
type waitForOptions struct {
	waitOptions

	WaitFor     []string `option:"wait_for"`
	WaitForAny  []string `option:"wait_for_any"`
	WaitForKind bool     `option:"wait_for_kind"`
}

// parseWaitFor returns the zero goal if the task has no wait_for. What a task hides from its result stays out of its causes.
func (o waitForOptions) parseWaitFor(deletes bool, hiddenFields []string) (ready.Goal, error) {
	goal, err := ready.ParseGoal(o.WaitFor, len(hiddenFields) > 0)
	if err != nil {
		return goal, fmt.Errorf("wait_for: %w", err)
	}
	option := "wait_for"
	if len(o.WaitForAny) > 0 {
		option = "wait_for_any"
	}
	goal, err = goal.WithAnyOf(o.WaitForAny, len(hiddenFields) > 0)
	switch {
	case err != nil:
		return goal, fmt.Errorf("wait_for_any: %w", err)
	case goal.Explicit() && o.WaitCondition != waitCondition{Status: o.WaitCondition.Status}:
		return goal, fmt.Errorf("%s cannot stand beside wait_condition; write the condition as an entry, such as condition=Available", option)
	case goal.Explicit() && deletes && !goal.Absent:
		return goal, fmt.Errorf("%s can only be delete when state is absent", option)
	}
	return goal, nil
}

// waiterFor waits for the goal from parseWaitFor, or else as the other options say. It returns nil if the task does not wait.
func (o waitForOptions) waiterFor(ctx context.Context, client *cluster.Client, goal ready.Goal, strict bool) *ready.Waiter {
	o.Wait = o.Wait || goal.Explicit()
	waiter := o.waiter(ctx, client, strict)
	if goal.Explicit() {
		goal.Strict = strict
		waiter.Goal = goal
	}
	return waiter
}

// kindTimeout is nil unless the task waits for kinds.
func (o waitForOptions) kindTimeout() *time.Duration {
	if !o.WaitForKind {
		return nil
	}
	return new(seconds(o.WaitTimeout))
}

// resolve finds a kind, and first waits for it if the task says so.
func (o waitForOptions) resolve(ctx context.Context, client *cluster.Client, apiVersion, kind string) (cluster.Resource, error) {
	if o.WaitForKind {
		return ready.Kind(ctx, client, apiVersion, kind, time.Now().Add(seconds(o.WaitTimeout)))
	}
	return client.Resolve(ctx, apiVersion, kind)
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
