package transport

import (
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
)

// contact records whether a client's requests have reached the server.
type contact struct {
	// made is set once the server has responded, has rejected the connection's settings, or may have received a write.
	made atomic.Bool
	// missed is the last attempt that got no response because of the network, or nil.
	missed atomic.Pointer[outcome]
}

// record notes the outcome of one attempt at a call.
func (c *contact) record(call *call, result outcome) {
	switch {
	case result.sent && call.hasSideEffects():
		c.made.Store(true)
	case result.cancelled:
	case result.code == 0 && isNetworkFailure(result.err):
		c.missed.Store(&outcome{err: result.err})
	default:
		c.made.Store(true)
	}
}

// Unreachable returns the cause if the client has tried to reach the server, never got a response, and can have changed nothing.
// Otherwise it returns nil. A bad certificate, or a proxy that wants a login, is a fault of the settings and does not count.
func (c *Client) Unreachable() error {
	missed := c.contact.missed.Load()
	if missed == nil || c.contact.made.Load() {
		return nil
	}
	return c.explainUnreachable(*missed)
}

// isNetworkFailure reports whether err means an unknown host, a refused or dropped connection, or a timeout.
func isNetworkFailure(err error) bool {
	if tunnel, ok := errors.AsType[*tunnelError](err); ok {
		return tunnel.code >= http.StatusInternalServerError
	}
	if isTLSFailure(err) {
		return false
	}
	_, isNetwork := errors.AsType[*net.OpError](err)
	isDropped := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || brokenConnection.MatchString(err.Error())
	return isNetwork || isDropped || isTimeout(err) || errors.Is(err, errIdleTimeout)
}
