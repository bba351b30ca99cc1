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
	// MaxAttempts is how often a write is sent if it keeps conflicting with other writers.
	MaxAttempts = 40
	// lostPoll is the longest pause between two reads of an object after a lost response.
	lostPoll = 500 * time.Millisecond
)

// Edit is one change to one object. Every write to a cluster goes through it. It has one request in flight at a time. After
// a conflict or a lost response, it reads the object before it sends the write again or reports a result.
type Edit[T any] struct {
	// Client supplies the request timeout, which also limits how long a write is retried after a lost response.
	Client *cluster.Client
	// Read fetches the object.
	Read func(context.Context) (T, error)
	// Done reports whether the object, as read, needs no write.
	// If lost is set, the response to an earlier attempt was lost, so the object may show this edit's own work.
	Done func(ctx context.Context, live T, lost bool) (bool, error)
	// Send sends one write that is based on the object as read, and returns the object afterwards.
	Send func(ctx context.Context, live T) (T, error)
	// IsRace reports whether an error only means that someone else wrote first. The default is apierrors.IsConflict.
	IsRace func(error) bool
}

// Of returns an Edit that reads the object by its name. The caller adds Done and Send.
func Of(client *cluster.Client, resource cluster.Resource, object *unstructured.Unstructured) Edit[*unstructured.Unstructured] {
	return Edit[*unstructured.Unstructured]{
		Client: client,
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			return client.Objects(resource, object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
		},
	}
}

// Run makes the change, starting from an object that was just read. It returns the object as last seen, and whether this
// edit wrote it. If a response was lost and the outcome stays unknown, the error wraps a transport.LostError.
func (e Edit[T]) Run(ctx context.Context, live T) (_ T, written bool, err error) {
	if done, err := e.Done(ctx, live, false); done || err != nil {
		return live, false, err
	}
	if e.IsRace == nil {
		e.IsRace = apierrors.IsConflict
	}
	var lost lostResponses
	raceDelay := backoff.Jittered(2*time.Millisecond, 100*time.Millisecond, 1)
	sendCtx := ctx
	for attempt := 1; ; attempt++ {
		started := time.Now()
		after, sendErr := e.Send(sendCtx, live)
		lostErr, isLost := errors.AsType[*transport.LostError](sendErr)
		var retryAt time.Time
		switch {
		case sendErr == nil:
			return after, true, nil
		case isLost:
			retryAt = lost.add(lostErr, started, e.Client.RequestTimeout())
		case e.IsRace(sendErr) && attempt < MaxAttempts:
			retryAt = time.Now().Add(raceDelay())
		case !lost.happened():
			return live, false, sendErr
		default: // The attempt whose response was lost may be the cause of this error, and may still take effect.
			retryAt = lost.deadline
		}

		var done bool
		live, done, err = e.poll(ctx, live, retryAt, lost)
		switch {
		case done:
			return live, lost.happened(), nil
		case err != nil:
			return live, false, lost.explain(err)
		case lost.happened() && !time.Now().Before(lost.deadline):
			return live, false, lost.explain(sendErr)
		}
		sendCtx = transport.AsRetry(ctx)
	}
}

// poll reads the object at least once, and then until Done reports true or the time until has come.
// It returns the object as last seen.
func (e Edit[T]) poll(ctx context.Context, live T, until time.Time, lost lostResponses) (_ T, done bool, err error) {
	if lost.happened() {
		// The reads get only a little time past the deadline, so that an unresponsive server does not cost a second timeout.
		grace := max(e.Client.RequestTimeout()/6, time.Second)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, max(time.Until(lost.deadline), 0)+grace)
		defer cancel()
	}
	for {
		if err := parallel.Sleep(ctx, min(time.Until(until), lostPoll)); err != nil {
			return live, false, err
		}
		current, err := e.Read(ctx)
		if err != nil {
			return live, false, err
		}
		done, err = e.Done(ctx, current, lost.happened())
		if done || err != nil || !time.Now().Before(until) {
			return current, done && err == nil, err
		}
		live = current
	}
}

// lostResponses tracks the attempts of an edit whose responses were lost.
type lostResponses struct {
	// last is the error of the latest such attempt, or nil if there was none.
	last  *transport.LostError
	count int
	delay wait.DelayFunc
	// deadline is when the edit gives up.
	deadline time.Time
}

// happened reports whether any response was lost.
func (l *lostResponses) happened() bool { return l.last != nil }

// add records a lost response to the attempt that began at started, and returns when to send again. The server may still be
// working on that attempt, so the pause is at least as long as the attempt took. The deadline is one timeout after the first
// such attempt began, or sooner if the error allows no more attempts.
func (l *lostResponses) add(err *transport.LostError, started time.Time, timeout time.Duration) time.Time {
	if !l.happened() {
		l.deadline = started.Add(timeout)
		l.delay = backoff.Exponential(100*time.Millisecond, 1600*time.Millisecond)
	}
	l.last = err
	l.count++
	retryAt := time.Now().Add(max(time.Since(started), l.delay()))
	if l.count >= err.Attempts && retryAt.Before(l.deadline) {
		l.deadline = retryAt
	}
	if retryAt.After(l.deadline) {
		return l.deadline
	}
	return retryAt
}

// explain returns the error to report for an edit that ended with err. A lost response comes first, since the write may have
// taken effect.
func (l *lostResponses) explain(err error) error {
	switch {
	case !l.happened():
		return err
	case transport.IsLost(err) || errors.Is(err, context.DeadlineExceeded):
		return l.last
	}
	// The later error is quoted and not wrapped, so that no caller takes it for the write's only outcome.
	return fmt.Errorf("%w. After that: %s", l.last, err.Error())
}
