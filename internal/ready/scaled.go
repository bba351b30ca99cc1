package ready

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/backoff"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
)

const firstScalePoll = 100 * time.Millisecond

var (
	replicaSetKind            = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	replicationControllerKind = schema.GroupKind{Kind: "ReplicationController"}
)

// Scaled waits until each target has as many replicas as it asks for, under one deadline. The targets must be Known.
func (w Waiter) Scaled(ctx context.Context, targets []Target) []Outcome {
	w.Goal.Scaled = true
	var watched, polled []Target
	for _, target := range targets {
		if w.Goal.Blocks(target.Resource) {
			watched = append(watched, target)
		} else {
			polled = append(polled, target)
		}
	}
	started := time.Now()
	ofWatched := w.All(ctx, watched)
	w.Timeout -= time.Since(started)
	ofPolled := w.pollScales(ctx, polled)

	outcomes := make([]Outcome, len(targets))
	for i, target := range targets {
		if w.Goal.Blocks(target.Resource) {
			outcomes[i] = ofWatched[0]
			ofWatched = ofWatched[1:]
		} else {
			outcomes[i] = ofPolled[0]
			ofPolled = ofPolled[1:]
		}
	}
	return outcomes
}

// pollScales waits for targets whose kinds have no readiness rule. It polls the scale subresource, which can't be watched,
// since only that says where such a kind keeps its replica count.
func (w Waiter) pollScales(ctx context.Context, targets []Target) []Outcome {
	started := time.Now()
	members := make([]*member, len(targets))
	for i, target := range targets {
		members[i] = &member{Target: target, last: target.Known, state: newState(Pending, "it was not read in time")}
	}
	var seen sync.Map // a copy of each member that has been read
	describe := func(ctx context.Context) string {
		var pending []member
		for _, m := range members {
			value, _ := seen.Load(m)
			if last, read := value.(member); read && !last.ended() {
				pending = append(pending, last)
			}
		}
		return w.progress(ctx, pending, len(members))
	}
	notice.ReportWhile(ctx, describe, func() {
		parallel.Each(len(members), concurrency, func(i int) {
			w.pollScale(ctx, members[i], started.Add(w.Timeout), &seen)
			members[i].took = time.Since(started)
		})
	})
	return w.outcomesOf(ctx, members)
}

// pollScale polls one member until its wait ends or the deadline passes. After each read it stores a copy in seen, for the
// progress line.
func (w Waiter) pollScale(ctx context.Context, m *member, deadline time.Time, seen *sync.Map) {
	delay := backoff.Exponential(firstScalePoll, w.Poll)
	for ctx.Err() == nil {
		w.readScale(ctx, m, max(time.Until(deadline), afterDeadline))
		seen.Store(m, *m)
		if m.ended() || !time.Now().Before(deadline) {
			return
		}
		_ = parallel.Sleep(ctx, min(delay(), time.Until(deadline)))
	}
}

// readScale updates a member from its scale subresource. It reads the object too if its resourceVersion has changed.
// It stores an error that ends the wait, such as the object's deletion, in m.err, and a transient one in m.readErr.
func (w Waiter) readScale(ctx context.Context, m *member, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	objects := w.Client.Objects(m.Resource, m.Namespace)
	scale, err := objects.Get(ctx, m.Name, metav1.GetOptions{}, "scale")
	if err == nil && scale.GetResourceVersion() != m.last.GetResourceVersion() {
		var object *unstructured.Unstructured
		object, err = objects.Get(ctx, m.Name, metav1.GetOptions{})
		if err == nil {
			m.last = object
		}
	}
	m.readErr = nil
	switch {
	case apierrors.IsNotFound(err) || m.last.GetUID() != m.Known.GetUID():
		m.last = nil
		m.err = errDeleted
	case isPermanent(err):
		m.err = err
	case err != nil:
		m.readErr = err
	default:
		m.state = evaluateScale(scale)
	}
}

// evaluateScale is met when a Scale's status.replicas equals its spec.replicas.
func evaluateScale(scale *unstructured.Unstructured) State {
	want := number(scale.Object, "spec", "replicas")
	total := statusCount(scale, "replicas")
	phase := Pending
	if total == want {
		phase = Met
	}
	return newState(phase, "it reports %d replicas, and asks for %d", total, want)
}

// evaluateReplicaSet is met when a ReplicaSet or ReplicationController has exactly its replicas, and they are available.
func evaluateReplicaSet(object *unstructured.Unstructured) State {
	if !observed(object) {
		return unobserved
	}
	want := number(object.Object, "spec", "replicas")
	total := statusCount(object, "replicas")
	available := statusCount(object, "availableReplicas")
	switch {
	case total > want:
		return newState(Pending, "%d of %d pods still to be removed", total-want, total)
	case available < want:
		return newState(Pending, "%d of %d ready%s", available, want, findCondition(object, "ReplicaFailure").detail())
	}
	return newState(Met, "%d of %d ready", want, want)
}
