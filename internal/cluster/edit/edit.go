// Package edit sends a write that survives conflicts and lost responses.
package edit

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"kubeplay/internal/base/backoff"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/transport"
)

const (
	// MaxAttempts bounds the tries of a write that keeps losing to others.
	MaxAttempts = 40
	// lostPoll is the longest pause between two reads of an object whose write has no answer.
	lostPoll = 500 * time.Millisecond
)

// Edit is one change to one object. It has one copy of its write in flight at a time, and after a conflict or a lost
// answer it reads the object before it sends another or reports. Every write to a cluster goes through it.
type Edit[T any] struct {
	Client *cluster.Client
	Read   func(context.Context) (T, error)
	// Done reports whether the object, as read, needs no write. With lost, what it shows may be this edit's own work.
	Done func(ctx context.Context, live T, lost bool) (bool, error)
	// Send writes on what was read, and returns the object afterwards.
	Send func(ctx context.Context, live T) (T, error)
	// IsRace tells a refusal that only means that someone else wrote first. By default that is a conflict.
	IsRace func(error) bool
}

// Of returns an Edit that reads an object by its name, for the caller to add Done and Send.
func Of(client *cluster.Client, resource cluster.Resource, object *unstructured.Unstructured) Edit[*unstructured.Unstructured] {
	return Edit[*unstructured.Unstructured]{Client: client, Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
		return client.Objects(resource, object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
	}}
}

// Run starts from an object that was just read. It returns the object as last seen, and whether this edit wrote it.
func (e Edit[T]) Run(ctx context.Context, live T) (_ T, written bool, err error) {
	if done, err := e.Done(ctx, live, false); done || err != nil {
		return live, false, err
	}
	if e.IsRace == nil {
		e.IsRace = apierrors.IsConflict
	}
	var unanswered unanswered
	afterRace := backoff.Jittered(2*time.Millisecond, 100*time.Millisecond, 1)
	for attempt, sending := 1, ctx; ; attempt, sending = attempt+1, transport.AsRetry(ctx) {
		started := time.Now()
		after, failure := e.Send(sending, live)
		var until time.Time
		switch lost, isLost := errors.AsType[*transport.LostError](failure); {
		case failure == nil:
			return after, true, nil
		case isLost:
			until = unanswered.add(lost, started, e.Client.RequestTimeout())
		case e.IsRace(failure) && attempt < MaxAttempts:
			until = time.Now().Add(afterRace())
		case unanswered.lost == nil:
			return live, false, failure
		default: // The earlier copy may be the very cause of this refusal, and still land.
			until = unanswered.deadline
		}
		var done bool
		live, done, err = e.watch(ctx, live, until, unanswered)
		if done {
			return live, unanswered.lost != nil, nil
		} else if err != nil {
			return live, false, unanswered.explain(err)
		} else if unanswered.lost != nil && !time.Now().Before(unanswered.deadline) {
			return live, false, unanswered.explain(failure)
		}
	}
}

// watch reads the object until it is done or the time has come, and at least once.
func (e Edit[T]) watch(ctx context.Context, live T, until time.Time, unanswered unanswered) (_ T, done bool, err error) {
	if unanswered.lost != nil {
		// A server that has fallen silent must not cost the limit a second time.
		limit := e.Client.RequestTimeout()
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, max(time.Until(unanswered.deadline), 0)+max(limit/6, time.Second))
		defer cancel()
	}
	for {
		if err := parallel.Sleep(ctx, min(time.Until(until), lostPoll)); err != nil {
			return live, false, err
		}
		now, err := e.Read(ctx)
		if err != nil {
			return live, false, err
		}
		done, err = e.Done(ctx, now, unanswered.lost != nil)
		if done || err != nil || !time.Now().Before(until) {
			return now, done && err == nil, err
		}
		live = now
	}
}

// unanswered is what an edit knows of its attempts that got no answer.
type unanswered struct {
	lost    *transport.LostError
	count   int
	backoff wait.DelayFunc
	// deadline is when the edit gives up.
	deadline time.Time
}

// add returns when to send again. The server may still be at work on the lost attempt, so that gets as long again.
func (d *unanswered) add(lost *transport.LostError, started time.Time, limit time.Duration) time.Time {
	if d.lost == nil {
		d.deadline = started.Add(limit)
		d.backoff = backoff.Exponential(100*time.Millisecond, 1600*time.Millisecond)
	}
	d.lost = lost
	d.count = d.count + 1
	until := time.Now().Add(max(time.Since(started), d.backoff()))
	if d.count >= lost.Attempts && until.Before(d.deadline) {
		d.deadline = until
	}
	if until.After(d.deadline) {
		return d.deadline
	}
	return until
}

func (d *unanswered) explain(err error) error {
	switch {
	case d.lost == nil:
		return err
	case transport.IsLost(err) || errors.Is(err, context.DeadlineExceeded):
		return d.lost
	}
	// The cause loses its kind, so that nobody takes it for the write's only outcome.
	return fmt.Errorf("%w. After that: %s", d.lost, err.Error())
}
