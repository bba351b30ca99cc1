package cluster

import "sync/atomic"

// SPDYRecord tells a proxy that blocks SPDY from a bad moment, in which a WebSocket is the worse choice.
type SPDYRecord struct {
	works  atomic.Bool
	misses atomic.Int32
}

// NoteSuccess records that a command has started over SPDY.
func (r *SPDYRecord) NoteSuccess() { r.works.Store(true) }

// NoteMiss records that a WebSocket got through where SPDY did not.
func (r *SPDYRecord) NoteMiss() { r.misses.Add(1) }

// Works reports whether SPDY has ever got through.
func (r *SPDYRecord) Works() bool { return r.works.Load() }

// Blocked reports whether SPDY is not worth trying first. One miss may be a short outage.
func (r *SPDYRecord) Blocked() bool { return !r.Works() && r.misses.Load() > 1 }
