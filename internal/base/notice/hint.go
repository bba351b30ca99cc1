package notice

import (
	"errors"
	"fmt"
)

// Hinter is an error whose text playbooks compare whole, so that the way out must stand beside it.
type Hinter interface {
	error
	Hint() string
}

type hintedError struct {
	error
	hint string
}

func (e hintedError) Hint() string  { return e.hint }
func (e hintedError) Unwrap() error { return e.error }

// WithHint adds the way out to an error, and leaves its text as it is.
func WithHint(err error, format string, args ...any) error {
	return hintedError{err, fmt.Sprintf(format, args...)}
}

// HintOf returns the way out of an error, or "".
func HintOf(err error) string {
	if hinter, has := errors.AsType[Hinter](err); has {
		return hinter.Hint()
	}
	return ""
}
