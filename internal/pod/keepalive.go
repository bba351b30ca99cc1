package pod

import (
	"io"
	"sync/atomic"
	"time"
)

const (
	pingAfter   = 5 * time.Second
	silenceEnds = time.Minute
	// blockedSilenceEnds is for a stream whose pings may wait behind input, as while a restore builds an index.
	// It is the kubelet's own idle timeout. TCP finds a dead peer sooner.
	blockedSilenceEnds = 4 * time.Hour
	// pingSpacing is how much input may lie between two pings.
	pingSpacing = 256 << 10
)

// keepAlive tells a command that says nothing from a stream that is dead. It pings only in silence: a server that has
// sent all its output closes, and a ping would then reset the connection and discard what a slow link still holds.
type keepAlive struct {
	heard atomic.Int64
	ping  func()
	// mayBlock is that of the Command.
	mayBlock bool
}

func (k *keepAlive) hear() { k.heard.Store(time.Now().UnixNano()) }

// start pings when the stream falls silent, and cuts it if it stays so.
func (k *keepAlive) start(ping, cut func()) (stop func()) {
	k.ping = ping
	k.hear()
	limit := silenceEnds
	if k.mayBlock {
		limit = blockedSilenceEnds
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
			silence := time.Since(time.Unix(0, k.heard.Load()))
			if silence > limit {
				cut()
			} else if silence > pingAfter && pinging.CompareAndSwap(false, true) {
				go func() {
					defer pinging.Store(false)
					ping()
				}()
			}
		}
	}()
	return func() { close(stopped) }
}

// paced puts pings between the parts of an input. Their answers show that a slow link is still delivering what its
// buffers took long ago.
func (k *keepAlive) paced(input io.Reader) io.Reader { return &pacedInput{input: input, ping: k.ping} }

type pacedInput struct {
	input    io.Reader
	ping     func()
	unpinged int
}

func (p *pacedInput) Read(buffer []byte) (int, error) {
	if p.unpinged >= pingSpacing {
		p.unpinged = 0
		p.ping()
	}
	count, err := p.input.Read(buffer)
	p.unpinged += count
	return count, err
}
