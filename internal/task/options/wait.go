package options

import (
	"context"
	"fmt"
	"time"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

// Waiting holds the options of the doc fragment kubeplay.core.wait.
type Waiting struct {
	Wait          bool      `option:"wait"`
	WaitCondition Condition `option:"wait_condition"`
	WaitSleep     int64     `option:"wait_sleep"`
	WaitTimeout   int64     `option:"wait_timeout"`
}

// Condition holds the suboptions of wait_condition.
type Condition struct {
	Type   string `option:"type"`
	Status string `option:"status"`
	Reason string `option:"reason"`
}

// Waiter returns the waiter that the options describe, or nil if the task does not wait.
// It warns of a wait_condition that has no effect.
func (o Waiting) Waiter(ctx context.Context, client *cluster.Client, strict bool) *ready.Waiter {
	condition := o.WaitCondition
	if !o.Wait {
		if condition.Type != "" {
			notice.Warn(ctx, "wait_condition has no effect without wait: true.")
		}
		return nil
	}
	waiter := &ready.Waiter{Client: client, Goal: ready.Goal{Strict: strict}, Timeout: Seconds(o.WaitTimeout), Poll: Seconds(o.WaitSleep)}
	if condition.Type != "" {
		waiter.Goal.Condition = &ready.Condition{Type: condition.Type, Status: condition.Status, Reason: condition.Reason}
	} else if condition.Reason != "" {
		notice.Warn(ctx, "wait_condition has no effect without a type.")
	}
	return waiter
}

// WaitingFor adds the options of the doc fragment kubeplay.core.wait_for to Waiting.
type WaitingFor struct {
	Waiting

	WaitFor     []string `option:"wait_for"`
	WaitForAny  []string `option:"wait_for_any"`
	WaitForKind bool     `option:"wait_for_kind"`
}

// ParseGoal parses wait_for and wait_for_any, and returns the zero goal if the task has neither. deletes says that state is absent.
// If the task has hidden fields, the goal's messages quote no values, so that they cannot reveal one of those fields.
func (o WaitingFor) ParseGoal(deletes bool, hiddenFields []string) (ready.Goal, error) {
	hideValues := len(hiddenFields) > 0
	goal, err := ready.ParseGoal(o.WaitFor, hideValues)
	if err != nil {
		return goal, fmt.Errorf("wait_for: %w", err)
	}
	goal, err = goal.WithAnyOf(o.WaitForAny, hideValues)
	if err != nil {
		return goal, fmt.Errorf("wait_for_any: %w", err)
	}
	option := "wait_for"
	if len(o.WaitForAny) > 0 {
		option = "wait_for_any"
	}
	// The status has a default, so it does not show that wait_condition was given.
	hasCondition := o.WaitCondition.Type != "" || o.WaitCondition.Reason != ""
	switch {
	case goal.Explicit() && hasCondition:
		return goal, fmt.Errorf("%s cannot be combined with wait_condition; "+
			"write the condition as an entry, such as condition=Available", option)
	case goal.Explicit() && deletes && !goal.Absent:
		return goal, fmt.Errorf("%s can only be delete when state is absent", option)
	}
	return goal, nil
}

// WaiterFor returns a waiter for the goal from ParseGoal, which implies wait: true. For the zero goal, it is the same as Waiter.
func (o WaitingFor) WaiterFor(ctx context.Context, client *cluster.Client, goal ready.Goal, strict bool) *ready.Waiter {
	if !goal.Explicit() {
		return o.Waiter(ctx, client, strict)
	}
	o.Wait = true
	waiter := o.Waiter(ctx, client, strict)
	waiter.Goal = goal
	waiter.Goal.Strict = strict
	return waiter
}

// KindTimeout returns how long to wait for the server to serve a kind, or nil without wait_for_kind.
func (o WaitingFor) KindTimeout() *time.Duration {
	if !o.WaitForKind {
		return nil
	}
	return new(Seconds(o.WaitTimeout))
}

// ResolveKind returns the API resource for a kind. With wait_for_kind, it first waits until the server serves it.
func (o WaitingFor) ResolveKind(ctx context.Context, client *cluster.Client, apiVersion, kind string) (cluster.Resource, error) {
	if o.WaitForKind {
		return ready.Kind(ctx, client, apiVersion, kind, time.Now().Add(Seconds(o.WaitTimeout)))
	}
	return client.Resolve(ctx, apiVersion, kind)
}
