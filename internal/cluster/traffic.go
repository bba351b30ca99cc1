package cluster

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

// sameBatch is how much later than a request another may start, and still have its answer ahead on a slow link.
const sameBatch = 5 * time.Second

var errSilence = errors.New("request_timeout has passed")

// traffic bounds the requests that are in flight to one server, and ends those that meet silence.
type traffic struct {
	free *semaphore.Weighted

	mu       sync.Mutex
	inFlight map[*exchange]bool
	// heard is when an answer last moved.
	heard time.Time
}

func newTraffic() *traffic {
	return &traffic{free: semaphore.NewWeighted(slots), inFlight: map[*exchange]bool{}}
}

// exchange is one request in flight, with its answer.
type exchange struct {
	traffic *traffic
	weight  int64
	started time.Time
	limit   time.Duration
	silence *time.Timer
}

// begin waits for a request's turn, and from then on calls onSilence if nothing moves for limit. The wait itself is no
// silence, unless the server has answered nobody meanwhile: otherwise each batch would wait out the limit in turn.
func (t *traffic) begin(ctx context.Context, size int, limit time.Duration, onSilence func()) (*exchange, error) {
	queued, weight := time.Now(), int64(min(1+size/slotSize, mostSlots))
	if err := t.free.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(queued) > limit*9/10 && t.heard.Before(queued) {
		t.free.Release(weight)
		return nil, errSilence
	}
	e := &exchange{traffic: t, weight: weight, started: time.Now(), limit: limit, silence: time.AfterFunc(limit, onSilence)}
	t.inFlight[e] = true
	return e, nil
}

func (e *exchange) end() {
	e.traffic.mu.Lock()
	defer e.traffic.mu.Unlock()
	e.silence.Stop()
	delete(e.traffic.inFlight, e)
	e.traffic.free.Release(e.weight)
}

// answering also counts for the requests whose answers may be queued behind this one.
func (e *exchange) answering() {
	e.traffic.mu.Lock()
	defer e.traffic.mu.Unlock()
	e.traffic.heard = time.Now()
	for other := range e.traffic.inFlight {
		if other == e || e.traffic.heard.Sub(e.started) > e.limit/10 && e.started.Before(other.started.Add(sameBatch)) {
			other.silence.Reset(other.limit)
		}
	}
}

func (e *exchange) sending() {
	e.traffic.mu.Lock()
	defer e.traffic.mu.Unlock()
	if e.traffic.inFlight[e] {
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
