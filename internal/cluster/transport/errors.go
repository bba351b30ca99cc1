package transport

import "errors"

// LostError reports a write whose response was lost, or does not say whether the server carried it out.
// The caller must read the object before it sends the write again.
type LostError struct {
	error
	// Attempts is how many times in all a write that fails in this way may be sent.
	Attempts int
}

func (e *LostError) Unwrap() error { return e.error }

// IsLost reports whether err is a LostError.
func IsLost(err error) bool {
	_, lost := errors.AsType[*LostError](err)
	return lost
}

// UnreachableError reports a request that got no response.
// It wraps no other error, because client-go would recognise that one and start retries of its own.
type UnreachableError struct {
	// prefix names the server, if Cause does not.
	prefix string
	Cause  string
}

func (e *UnreachableError) Error() string { return e.prefix + e.Cause }
