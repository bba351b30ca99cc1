package transport

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// A request takes one slot, and one more for each slotSize of its body. The largest leaves room for small ones.
const (
	slots     = 32
	slotSize  = 32 << 10
	mostSlots = 24
)

// reorderWindow is how much later than a request another may be sent, and still have its response count as progress for both.
// Requests that are sent together get their responses in any order.
const reorderWindow = 5 * time.Second

var errSilence = errors.New("request_timeout has passed")

// Limiter bounds the requests that are in flight to one server, and ends those that meet silence.
type Limiter struct {
	free *semaphore.Weighted

	mu       sync.Mutex
	inFlight map[*exchange]bool
	// heard is when an answer last moved.
	heard time.Time
}

// NewLimiter returns one with nothing in flight.
func NewLimiter() *Limiter {
	return &Limiter{free: semaphore.NewWeighted(slots), inFlight: map[*exchange]bool{}}
}

// exchange is one request in flight, with its answer.
type exchange struct {
	limiter *Limiter
	weight  int64
	started time.Time
	limit   time.Duration
	silence *time.Timer
}

// begin waits for a request's turn, and from then on calls onSilence if nothing moves for limit. The wait itself is no
// silence, unless the server has answered nobody meanwhile: otherwise each batch would wait out the limit in turn.
func (l *Limiter) begin(ctx context.Context, size int, limit time.Duration, onSilence func()) (*exchange, error) {
	queued := time.Now()
	weight := int64(min(1+size/slotSize, mostSlots))
	if err := l.free.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(queued) > limit*9/10 && l.heard.Before(queued) {
		l.free.Release(weight)
		return nil, errSilence
	}
	e := &exchange{limiter: l, weight: weight, started: time.Now(), limit: limit, silence: time.AfterFunc(limit, onSilence)}
	l.inFlight[e] = true
	return e, nil
}

func (e *exchange) end() {
	e.limiter.mu.Lock()
	defer e.limiter.mu.Unlock()
	e.silence.Stop()
	delete(e.limiter.inFlight, e)
	e.limiter.free.Release(e.weight)
}

// answering restarts the idle timer of this request, and of each one whose response may be queued behind it on a slow link.
// Those are all the requests in flight, except any that was sent reorderWindow or more before this one.
// The exception bounds the wait: new traffic cannot keep a stalled request alive.
func (e *exchange) answering() {
	e.limiter.mu.Lock()
	defer e.limiter.mu.Unlock()
	e.limiter.heard = time.Now()
	for other := range e.limiter.inFlight {
		if e.started.Before(other.started.Add(reorderWindow)) {
			other.silence.Reset(other.limit)
		}
	}
}

func (e *exchange) sending() {
	e.limiter.mu.Lock()
	defer e.limiter.mu.Unlock()
	if e.limiter.inFlight[e] {
		e.silence.Reset(e.limit)
	}
}

// watched is a body that reports each part that is read from it.
type watched struct {
	io.ReadCloser
	moved func()
}

func (w watched) Read(buffer []byte) (int, error) {
	count, err := w.ReadCloser.Read(buffer)
	if count > 0 {
		w.moved()
	}
	return count, err
}
