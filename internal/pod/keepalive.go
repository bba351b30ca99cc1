package pod

import (
	"io"
	"sync/atomic"
	"time"
)

const (
	pingAfter   = 5 * time.Second
	silenceEnds = time.Minute
	// pingSpacing is how much input may lie between two pings.
	pingSpacing = 256 << 10
)

// keepAlive tells a command that says nothing from a stream that is dead. It pings only in silence: a server that has
// sent all its output closes, and a ping would then reset the connection and discard what a slow link still holds.
type keepAlive struct {
	heard atomic.Int64
	ping  func()
}

func (k *keepAlive) hear() { k.heard.Store(time.Now().UnixNano()) }

// start pings when the stream falls silent, and cuts it if it stays so.
func (k *keepAlive) start(ping, cut func()) (stop func()) {
	k.ping = ping
	k.hear()
	ticker, stopped := time.NewTicker(pingAfter), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			if silence := time.Since(time.Unix(0, k.heard.Load())); silence > silenceEnds {
				cut()
			} else if silence > pingAfter {
				ping()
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
