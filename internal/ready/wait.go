package ready

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

const (
	timedOut = "Timed out waiting on resource"
	// afterDeadline limits each of the two steps that follow a timeout: the final read, and the diagnosis.
	afterDeadline = 3 * time.Second
	maxDiagnoses  = 20
	concurrency   = 8
)

var errDeleted = errors.New("it was deleted during the wait")

// Target is an object to wait for.
type Target struct {
	Resource        cluster.Resource
	Namespace, Name string
	// Known is the object as just written or read, or nil. If it is set, an object of the same name but another UID does not
	// count.
	Known *unstructured.Unstructured
}

// Outcome is how the wait for one target ended.
type Outcome struct {
	// Object is the target as last seen, or nil if it is gone.
	Object   *unstructured.Unstructured
	Err      error
	Duration time.Duration
}

// Waiter waits for objects to meet a goal.
type Waiter struct {
	Client *cluster.Client
	Goal   Goal
	// Timeout limits the whole wait. Zero allows one read.
	Timeout time.Duration
	// Poll is the time between reads where watching is not allowed.
	Poll time.Duration
	// Count, if set, is how many matches Selected needs. Finding fewer is then an error, even with AllowEmpty.
	Count *int
	// AllowEmpty lets Selected return no objects, with no error, if none appeared in the whole time.
	AllowEmpty bool
	// Diagnose, if set, says why an object is not ready, in place of the function of that name.
	Diagnose func(context.Context, *unstructured.Unstructured) string
}

// One waits for one object. It returns the object as last seen, also with an error.
func (w Waiter) One(ctx context.Context, target Target) (*unstructured.Unstructured, error) {
	outcome := w.All(ctx, []Target{target})[0]
	return outcome.Object, outcome.Err
}

// All waits for every target under one deadline, with one watch for each resource and namespace.
// The outcomes are in the targets' order.
func (w Waiter) All(ctx context.Context, targets []Target) []Outcome {
	groups, members := w.groupTargets(targets)
	notice.ReportWhile(ctx, func(ctx context.Context) string { return w.progress(ctx, pendingIn(groups), len(members)) }, func() {
		parallel.Each(len(groups), len(groups), func(i int) { groups[i].follow(ctx, groups[i].oldestVersion()) })
	})
	return w.outcomesOf(ctx, members)
}

// groupTargets makes one group for each resource and namespace. The members are in the targets' order.
func (w Waiter) groupTargets(targets []Target) (all []*group, members []*member) {
	type scope struct {
		resource  schema.GroupVersionResource
		namespace string
	}
	started := time.Now()
	groups := map[scope]*group{}
	members = make([]*member, len(targets))
	for i, target := range targets {
		if !target.Resource.Namespaced {
			target.Namespace = ""
		}
		key := scope{target.Resource.GroupVersionResource, target.Namespace}
		if groups[key] == nil {
			groups[key] = newGroup(w, query.Selection{Resource: target.Resource, Namespace: target.Namespace}, started)
			all = append(all, groups[key])
		}
		members[i] = groups[key].add(target)
	}
	return all, members
}

// outcomesOf returns each member's Outcome. It diagnoses up to maxDiagnoses of the unready objects, so that their errors give a
// cause.
func (w Waiter) outcomesOf(ctx context.Context, members []*member) []Outcome {
	limited, cancel := context.WithTimeout(ctx, afterDeadline)
	defer cancel()
	causes := make([]string, len(members))
	var unready []int
	for i, m := range members {
		if m.state.Phase != Met && m.last != nil && m.err == nil && !w.Goal.Absent {
			unready = append(unready, i)
		}
	}
	parallel.Each(min(len(unready), maxDiagnoses), concurrency, func(i int) {
		causes[unready[i]] = w.diagnose(limited, members[unready[i]].last)
	})

	outcomes := make([]Outcome, len(members))
	for i, m := range members {
		outcomes[i] = Outcome{Object: m.last, Duration: m.took, Err: m.waitError(ctx, causes[i])}
	}
	return outcomes
}

func (w Waiter) diagnose(ctx context.Context, object *unstructured.Unstructured) string {
	if w.Diagnose != nil {
		return w.Diagnose(ctx, object)
	}
	return Diagnose(ctx, w.Client, object)
}

// waitError returns the error for how the member's wait ended, or nil if it met the goal. cause is its diagnosis, if any.
func (m *member) waitError(ctx context.Context, cause string) error {
	subject := fmt.Sprintf("%q %q", m.Resource.Kind, m.Name)
	why := joinNonEmpty("; ", m.state.Summary, cause)
	switch {
	case m.err != nil:
		return fmt.Errorf("%s: Failed waiting on resource: %w", subject, m.err)
	case m.state.Phase == Met:
		return nil
	case m.state.Phase == Failed:
		return fmt.Errorf("%s: Failed waiting on resource: %s", subject, why)
	case ctx.Err() != nil:
		return fmt.Errorf("%s: the wait was interrupted: %w", subject, context.Cause(ctx))
	case m.readErr != nil && m.last == nil:
		return fmt.Errorf("%s: %s: it could not be read: %w", subject, timedOut, m.readErr)
	case m.readErr != nil:
		return fmt.Errorf("%s: %s: when last seen, %s; since then: %w", subject, timedOut, why, m.readErr)
	default:
		return fmt.Errorf("%s: %s: %s", subject, timedOut, why)
	}
}
