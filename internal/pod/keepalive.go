package pod

import (
	"io"
	"sync/atomic"
	"time"
)

const (
	// pingAfter is how long a stream is idle before it is pinged.
	pingAfter = 5 * time.Second
	// idleTimeout is how long a stream may deliver nothing, not even a pong, before it counts as dead.
	idleTimeout = time.Minute
	// blockedIdleTimeout is for a stream whose pings may queue behind unread input, as while a database restore builds an index.
	// It is the kubelet's own idle timeout. TCP finds a dead peer sooner.
	blockedIdleTimeout = 4 * time.Hour
	// pingSpacing is how many bytes of input are sent between two pings.
	pingSpacing = 256 << 10
)

// keepAlive distinguishes a quiet command from a dead stream. It pings only while the stream is idle: a server closes the
// connection once it has sent all its output, and a ping would then reset it and discard what a slow link still holds.
type keepAlive struct {
	// lastActivity is when something last arrived, in Unix nanoseconds.
	lastActivity atomic.Int64
	ping         func()
	// mayBlock selects blockedIdleTimeout. See Command.mayBlock.
	mayBlock bool
}

// touch records that something has arrived.
func (k *keepAlive) touch() { k.lastActivity.Store(time.Now().UnixNano()) }

// start watches the stream in the background until stop is called. It calls ping while the stream is idle, one call at a time,
// and disconnect on each tick after the idle timeout.
func (k *keepAlive) start(ping, disconnect func()) (stop func()) {
	k.ping = ping
	k.touch()
	limit := idleTimeout
	if k.mayBlock {
		limit = blockedIdleTimeout
	}
	var pinging atomic.Bool
	ticker := time.NewTicker(pingAfter)
	stopped := make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			idle := time.Since(time.Unix(0, k.lastActivity.Load()))
			if idle > limit {
				disconnect()
			} else if idle > pingAfter && pinging.CompareAndSwap(false, true) {
				go func() {
					defer pinging.Store(false)
					ping()
				}()
			}
		}
	}()
	return func() { close(stopped) }
}

// withPings returns a reader of input that sends a ping after every pingSpacing bytes. The pongs show that a slow link is
// still delivering input that its buffers accepted long ago. Call it after start.
func (k *keepAlive) withPings(input io.Reader) io.Reader {
	return &pingingReader{input: input, ping: k.ping}
}

type pingingReader struct {
	input     io.Reader
	ping      func()
	sincePing int
}

func (p *pingingReader) Read(buffer []byte) (int, error) {
	if p.sincePing >= pingSpacing {
		p.sincePing = 0
		p.ping()
	}
	count, err := p.input.Read(buffer)
	p.sincePing += count
	return count, err
}
