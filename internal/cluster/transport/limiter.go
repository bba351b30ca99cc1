package transport

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// A request takes one slot, and one more for each slotSize bytes of its body.
// It takes at most maxSlotsPerRequest, so that the largest request leaves room for small ones.
const (
	slots              = 32
	slotSize           = 32 << 10
	maxSlotsPerRequest = 24
)

// reorderWindow is how much later than a request another may be sent, and still have its response count as progress for both.
// Requests that are sent together get their responses in any order.
const reorderWindow = 5 * time.Second

var errIdleTimeout = errors.New("request_timeout has passed")

// Limiter bounds the requests that are in flight to one server, and gives each of them an idle timeout.
type Limiter struct {
	freeSlots *semaphore.Weighted

	mu       sync.Mutex
	inFlight map[*permit]bool
	// lastReceived is when data last arrived for any request.
	lastReceived time.Time
}

// NewLimiter returns a Limiter with no request in flight.
func NewLimiter() *Limiter {
	return &Limiter{freeSlots: semaphore.NewWeighted(slots), inFlight: map[*permit]bool{}}
}

// permit holds the slots and the idle timer of one request in flight.
type permit struct {
	limiter     *Limiter
	slots       int64
	started     time.Time
	idleTimeout time.Duration
	idleTimer   *time.Timer
}

// acquire waits for the slots that a request with a body of bodySize needs, and then starts its idle timer.
// The timer calls onIdle if the request makes no progress for idleTimeout. The caller must release the permit.
//
// Time in the queue does not count towards the timeout, unless the server sent nothing at all during that time.
// Without that exception, each batch of requests to an unresponsive server would wait for the whole timeout in turn.
func (l *Limiter) acquire(ctx context.Context, bodySize int, idleTimeout time.Duration, onIdle func()) (*permit, error) {
	queued := time.Now()
	needed := int64(min(1+bodySize/slotSize, maxSlotsPerRequest))
	if err := l.freeSlots.Acquire(ctx, needed); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// The requests ahead started a little earlier, so this one has waited a little less than the timeout when they fail.
	queuedForTimeout := time.Since(queued) > idleTimeout*9/10
	if queuedForTimeout && l.lastReceived.Before(queued) {
		l.freeSlots.Release(needed)
		return nil, errIdleTimeout
	}
	p := &permit{
		limiter:     l,
		slots:       needed,
		started:     time.Now(),
		idleTimeout: idleTimeout,
		idleTimer:   time.AfterFunc(idleTimeout, onIdle),
	}
	l.inFlight[p] = true
	return p, nil
}

// release stops the idle timer and frees the slots.
func (p *permit) release() {
	p.limiter.mu.Lock()
	defer p.limiter.mu.Unlock()
	p.idleTimer.Stop()
	delete(p.limiter.inFlight, p)
	p.limiter.freeSlots.Release(p.slots)
}

// onReceive restarts the idle timer of this request, and of each one whose response may be queued behind it on a slow link.
// Those are all the requests in flight, except any that was sent reorderWindow or more before this one.
// The exception bounds the wait: new traffic cannot keep a stalled request alive.
func (p *permit) onReceive() {
	p.limiter.mu.Lock()
	defer p.limiter.mu.Unlock()
	p.limiter.lastReceived = time.Now()
	for other := range p.limiter.inFlight {
		if p.started.Before(other.started.Add(reorderWindow)) {
			other.idleTimer.Reset(other.idleTimeout)
		}
	}
}

// onSend restarts the idle timer when a part of the request's body has been sent.
// net/http may go on reading the body after the permit was released, and the timer must then stay stopped.
func (p *permit) onSend() {
	p.limiter.mu.Lock()
	defer p.limiter.mu.Unlock()
	if p.limiter.inFlight[p] {
		p.idleTimer.Reset(p.idleTimeout)
	}
}

// progressReader is a body that calls onProgress after each read that returns data.
type progressReader struct {
	io.ReadCloser
	onProgress func()
}

func (r progressReader) Read(buffer []byte) (int, error) {
	count, err := r.ReadCloser.Read(buffer)
	if count > 0 {
		r.onProgress()
	}
	return count, err
}
